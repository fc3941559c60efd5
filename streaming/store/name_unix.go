//go:build unix

package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// swap renames a draft over the file, and goes on with the draft. Both are locked
// meanwhile, so that the name never leads to a file that another program could take.
// The caller holds both of f's mutexes.
func (f *file) swap(d *draft) error {
	if err := errors.Join(d.trim(), copyAccess(f.os, d.os)); err != nil {
		return err
	}
	identity, err := d.os.Stat()
	if err != nil {
		return err
	}
	if err := os.Rename(d.path, d.name); err != nil {
		return err
	}
	_ = f.release() // the old file has no name, and nothing in it is needed
	f.bolt, d.bolt = d.bolt, nil
	f.os, f.identity, f.size = d.os, identity, 0
	f.held.Store(true)
	f.unsyncedName = d.name
	return f.syncName()
}

// copyAccess gives a file the permissions of another, and its owner and group where
// that is allowed: only root may give a file away, and others only to a group of theirs.
func copyAccess(from, to *os.File) error {
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		for _, err := range []error{to.Chown(-1, int(stat.Gid)), to.Chown(int(stat.Uid), -1)} {
			if err != nil && !refused(err) {
				return err
			}
		}
	}
	return errors.Join(to.Chmod(info.Mode()), to.Sync())
}

// refused tells a call that the system does not allow or support from one that failed.
func refused(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) ||
		errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EBADF)
}

// syncOpenFolder is a variable so that tests can make it fail.
var syncOpenFolder = (*os.File).Sync

// syncFolder makes a new file's name durable. Where the system refuses, nothing more can be done.
func syncFolder(path string) error {
	folder, _ := filepath.Split(path)
	f, err := os.Open(folder + ".")
	if err == nil {
		err = syncOpenFolder(f)
		f.Close()
	}
	if err == nil || refused(err) {
		return nil
	}
	return fmt.Errorf("its folder cannot be synced, so its name may not outlast a crash: %w", err)
}
