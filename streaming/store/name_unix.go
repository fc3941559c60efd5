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
	owner, group := -1, -1
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		owner, group = int(stat.Uid), int(stat.Gid)
	}
	// The owner goes last, since only a file's owner may change the rest.
	return errors.Join(unlessRefused(to.Chown(-1, group)), to.Chmod(info.Mode()), unlessRefused(to.Chown(owner, -1)), to.Sync())
}

// unlessRefused drops the error of a call that the system does not allow or support.
func unlessRefused(err error) error {
	for _, refusal := range []error{fs.ErrPermission, errors.ErrUnsupported, syscall.EINVAL, syscall.EBADF} {
		if errors.Is(err, refusal) {
			return nil
		}
	}
	return err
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
	if unlessRefused(err) == nil {
		return nil
	}
	return fmt.Errorf("its folder cannot be synced, so its name may not outlast a crash: %w", err)
}
