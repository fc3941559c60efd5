package store

import (
	"errors"
	"os"
)

// swap renames a draft over the file, and goes on with the draft. Windows renames no
// file that is open, so both are closed first. The caller holds both of f's mutexes.
func (f *file) swap(d *draft) error {
	if err := d.finish(); err != nil {
		return err
	}
	if err := os.Chmod(d.path, f.identity.Mode()); err != nil {
		return err
	}
	next, err := identify(d.path)
	if err != nil {
		return err
	}
	if err = f.release(); err == nil {
		err = os.Rename(d.path, d.name)
	}
	if err == nil {
		f.identity, f.size, f.releasedAt = next, 0, d.releasedAt
	}
	return errors.Join(err, f.acquire())
}

// identify returns a file's identity in a form that outlasts a rename, as that from os.Stat does not.
func identify(path string) (os.FileInfo, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Stat()
}

// syncFolder does nothing, since Windows cannot sync a folder.
func syncFolder(string) error { return nil }
