//go:build unix || windows

package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
)

// lockWait is long enough for a process that is ending to let go of the file.
const lockWait = 250 * time.Millisecond

// file is a bbolt database whose panics and memory faults come back as errors.
// Open has checked its pages, so those mean that it changed under us: another
// program cut it or wrote to it, or the disk went away.
type file struct {
	bolt *bolt.DB
	os   *os.File

	writing   sync.Mutex // held for a write transaction
	beginning sync.Mutex // held while one of either kind begins
	size      int64      // as of the last beginning; bbolt never shrinks a file

	damage atomic.Pointer[error] // the first; nothing is read or written after it
	wedged atomic.Bool           // bbolt panicked with a lock held
}

// openFile locks an existing file. Opening it read-only reads only its meta pages.
func openFile(path string, readOnly bool) (*file, error) {
	f := new(file)
	err := f.guard(func() (err error) {
		f.bolt, err = bolt.Open(path, 0, &bolt.Options{
			ReadOnly:     readOnly,
			Timeout:      lockWait,
			PageSize:     boltpage.DefaultSize,
			FreelistType: bolt.FreelistMapType,
			NoStatistics: true,
			OpenFile: func(name string, flag int, _ os.FileMode) (_ *os.File, err error) {
				f.os, err = os.OpenFile(name, flag&^os.O_CREATE, 0)
				return f.os, err
			},
		})
		return err
	})
	switch {
	case err == nil:
		return f, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%w; close the program that has it open", ErrInUse)
	case errors.Is(err, ErrDamaged):
		f.os.Close()
	}
	return nil, err
}

// guard runs fn, and turns a panic or a fault into lasting damage.
func (f *file) guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = f.fail(damaged("it changed or became unreadable while open (%v)", r))
		}
	}()
	return fn()
}

func (f *file) fail(err error) error {
	f.damage.CompareAndSwap(nil, &err)
	return err
}

// view runs fn in a read transaction.
func (f *file) view(fn func(*bolt.Tx) error) error { return f.transact(false, fn) }

// update runs fn in a write transaction, and commits it durably unless fn fails.
func (f *file) update(fn func(*bolt.Tx) error) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.transact(true, func(tx *bolt.Tx) error {
		if err := fn(tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

func (f *file) transact(write bool, fn func(*bolt.Tx) error) error {
	tx, err := f.begin(write)
	if err != nil {
		return err
	}
	err = f.guard(func() error { return fn(tx) })
	// After a commit there is nothing to roll back, and bbolt says so.
	if f.guard(func() error { _ = tx.Rollback(); return nil }) != nil {
		f.wedged.Store(true)
	}
	return err
}

// begin lets one caller at a time into bbolt, so that none is left waiting on
// a lock that the one before it panicked with.
func (f *file) begin(write bool) (tx *bolt.Tx, err error) {
	f.beginning.Lock()
	defer f.beginning.Unlock()
	info, err := f.os.Stat()
	if err != nil {
		if errors.Is(err, fs.ErrClosed) {
			err = fs.ErrClosed
		}
		return nil, err
	}
	if damage := f.damage.Load(); damage != nil {
		return nil, *damage
	}
	if info.Size() < f.size {
		return nil, f.fail(damaged("it was cut from %d to %d bytes while open", f.size, info.Size()))
	}
	f.size = info.Size()
	err = f.guard(func() (err error) {
		tx, err = f.bolt.Begin(write)
		return err
	})
	switch {
	case errors.Is(err, ErrDamaged):
		f.wedged.Store(true)
	case errors.Is(err, bolterrors.ErrDatabaseNotOpen):
		err = fs.ErrClosed
	}
	return tx, err
}

// close waits for the transactions under way, and releases the file.
func (f *file) close() error {
	if f.wedged.Load() {
		return f.os.Close() // bbolt's Close would never return; its mapping is given up
	}
	return f.bolt.Close()
}
