//go:build unix || windows

package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
)

// This file is how a file takes hold of its path, and lets go of it.

// lockWait is long enough for a process that is ending to let go of the file.
const lockWait = 250 * time.Millisecond

// openFile locks an existing file. Opening it read-only reads only its meta pages.
func openFile(path string, readOnly bool) (*file, error) {
	path, err := absolute(path)
	if err != nil {
		return nil, err
	}
	// A compaction lets go of the old file once a new one has its name. Whoever was
	// waiting for the old one's lock must start again.
	const tries = 3
	for range tries {
		f := &file{path: path, readOnly: readOnly}
		if err := f.acquire(); err != nil {
			return nil, err
		}
		if f.stillAtPath() == nil {
			return f, nil
		}
		f.close()
	}
	return nil, errLocked
}

// absolute returns a path that names the same file after the program changes its folder.
func absolute(path string) (string, error) {
	if runtime.GOOS == "windows" {
		return filepath.Abs(path)
	}
	if filepath.IsAbs(path) {
		return path, nil
	}
	// filepath.Abs would misread ".." after a symbolic link.
	folder, err := os.Getwd()
	return folder + "/" + path, err
}

// acquire locks and maps the file. After a release it must be the same file, at
// the same transaction: whatever the caller holds in memory was read from that.
func (f *file) acquire() error {
	var db *bolt.DB
	err := f.guard(func() (err error) {
		db, err = bolt.Open(f.path, 0, &bolt.Options{
			ReadOnly:     f.readOnly,
			Timeout:      lockWait,
			PageSize:     boltpage.DefaultSize,
			FreelistType: bolt.FreelistMapType,
			NoStatistics: true,
			OpenFile:     f.openSame,
		})
		return err
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return errLocked
	case errors.Is(err, ErrDamaged):
		f.os.Close()
	}
	if err != nil {
		return err
	}
	if f.releasedAt != 0 && lastTransaction(f.os) != f.releasedAt {
		db.Close()
		return f.fail(fmt.Errorf("%w: another program wrote to it while it was being mapped again; close it and open it again", ErrInUse))
	}
	f.bolt = db
	f.held.Store(true)
	return nil
}

// openSame opens the file for bbolt, which must neither create it nor write to another in its place.
func (f *file) openSame(name string, flag int, _ os.FileMode) (*os.File, error) {
	if f.identity != nil {
		if err := f.stillAtPath(); err != nil {
			return nil, err
		}
	}
	opened, err := os.OpenFile(name, flag&^os.O_CREATE, 0)
	if err != nil {
		return nil, err
	}
	if f.identity == nil {
		if f.identity, err = opened.Stat(); err != nil {
			opened.Close()
			return nil, err
		}
	}
	f.os = opened
	return opened, nil
}

// release waits for the transactions under way, and lets go of the file until
// the next one begins.
func (f *file) release() error {
	db := f.bolt
	if db == nil {
		return nil
	}
	f.bolt = nil
	f.held.Store(false)
	if f.wedged.Load() {
		return f.os.Close() // bbolt's Close would never return; its mapping is given up
	}
	f.releasedAt = lastTransaction(f.os)
	return db.Close()
}

// lastTransaction returns the number of the latest commit, or 0 if it cannot be read.
func lastTransaction(f *os.File) uint64 {
	m, err := boltpage.LatestMeta(f)
	if err != nil {
		return 0
	}
	return m.Txid
}

// syncName makes the file's name durable, if that is in doubt. Until it is, a crash
// could bring back an older file under the name, so no save may succeed.
func (f *file) syncName() error {
	if f.unsyncedName == "" {
		return nil
	}
	if err := syncFolder(f.unsyncedName); err != nil {
		return err
	}
	f.unsyncedName = ""
	return nil
}

// stillAtPath returns an error if the next Open would not find this file. Unix
// lets a program go on writing to a file that has lost its name.
func (f *file) stillAtPath() error {
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return replaced("it was deleted or moved")
	case err == nil && !os.SameFile(info, f.identity):
		return replaced("another file has taken its name")
	}
	return nil // other errors, such as a folder that may not be searched, say nothing of the file
}

// close waits for the transactions under way, and releases the file for good.
func (f *file) close() error {
	f.beginning.Lock()
	defer f.beginning.Unlock()
	f.closed = true
	return f.release()
}
