//go:build unix || windows

package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	bolt "go.etcd.io/bbolt"
)

// A draft is a save file that is being built under a temporary name. It gets its
// real name only when it is complete, so a crash leaves a whole file there or none.
type draft struct {
	*file
	name string // the real one
}

// newDraft starts an empty save file in the folder of path. The caller discards it.
func newDraft(path string, h Header, mode fs.FileMode) (*draft, error) {
	folder, _ := filepath.Split(path)
	temporary := folder + ".chunkstream-" + rand.Text() + ".tmp"
	empty, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode|0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot create a file in the folder %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	d := &draft{name: path}
	if err = empty.Close(); err == nil {
		d.file, err = openFile(temporary, false)
	}
	if err == nil {
		if err = d.update(func(tx *bolt.Tx) error { return createContents(tx, h) }); err != nil {
			d.close()
		}
	}
	if err != nil {
		os.Remove(temporary)
		return nil, fmt.Errorf("cannot create it: %w", err)
	}
	return d, nil
}

// discard removes the temporary name. After publish, the file lives on under its real one.
func (d *draft) discard() {
	d.close()
	os.Remove(d.path)
}

// trim cuts off the spare room that bbolt keeps at the end of a complete draft. Windows
// cuts no file that is mapped, so there the draft is let go of first.
func (d *draft) trim() error {
	var size int64
	err := mirrorMeta(d.file)
	if err == nil {
		err = d.view(func(tx *bolt.Tx) error { size = tx.Size(); return nil })
	}
	if err == nil && runtime.GOOS == "windows" {
		err = d.close()
	}
	if err == nil {
		err = os.Truncate(d.path, size)
	}
	if err != nil {
		return fmt.Errorf("cannot create it: %w", err)
	}
	return nil
}

// finish trims the draft and closes it.
func (d *draft) finish() error { return errors.Join(d.trim(), d.close()) }

// publish is link that makes the name durable, or else leaves nothing under it.
func (d *draft) publish() error {
	if err := d.link(); err != nil {
		return err
	}
	err := syncFolder(d.name)
	if err != nil {
		os.Remove(d.name)
	}
	return err
}

// link finishes the draft and gives it its name. It replaces nothing: if the
// name is taken, the error wraps fs.ErrExist.
func (d *draft) link() error {
	if err := d.finish(); err != nil {
		return err
	}
	if os.Link(d.path, d.name) == nil {
		return nil
	}
	if err := vacant(d.name); err != nil {
		return err
	}
	return os.Rename(d.path, d.name) // FAT and some network file systems have no links
}

// vacant returns nil if a new file may be given the path.
func vacant(path string) error {
	if path == "" {
		return errEmptyPath
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%w; choose a new name", fs.ErrExist)
	}
	return nil
}

// mirrorMeta commits nothing, so that both meta pages lead to the latest records.
// bbolt takes a damaged meta page for a torn write and silently uses the other,
// which would otherwise be one save behind.
func mirrorMeta(f *file) error { return f.update(func(*bolt.Tx) error { return nil }) }
