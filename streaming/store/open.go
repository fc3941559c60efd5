//go:build unix || windows

package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
)

// Open opens the save file at path, or creates it if there is none; its folder
// must exist. worldID names what the edits were made to, such as a generator
// and its seed. The file remembers that and the grid's chunk size, but not its
// bounds, and opens only for the same again.
//
// Open reads through the file once to check its structure. It leaves a file
// that it refuses as it was; see [ErrNotSaveFile] and the errors beside it.
// The caller closes the DB, after the streamers that use it.
func Open(path string, grid streaming.Grid, worldID string) (*DB, error) {
	if path == "" {
		return nil, fmt.Errorf("%w: the save file's path is empty", streaming.ErrInvalid)
	}
	f, err := openOrCreate(path, grid, worldID)
	if err != nil {
		return nil, inFile(path, err)
	}
	return &DB{path: path, file: f}, nil
}

func openOrCreate(path string, grid streaming.Grid, worldID string) (*file, error) {
	h, err := newHeader(grid, worldID)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		// If another process creates it first, that file is checked like any other.
		if err := create(path, h, nil); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	if err := inspect(path, h); err != nil {
		return nil, err
	}
	// Whoever created the file may have died before its name was durable.
	syncFolder(path)
	return openFile(path, false)
}

// inspect decides whether the file may be opened for writing, with read access only.
func inspect(path string, h header) error {
	if err := sniff(path); err != nil {
		return err
	}
	f, err := openFile(path, true)
	if err != nil {
		return err
	}
	defer f.close()
	info, err := f.os.Stat()
	if err != nil {
		return err
	}
	if err := boltpage.Check(f.os, info.Size()); err != nil {
		return pageError(err)
	}
	return f.view(func(tx *bolt.Tx) error { return checkContents(tx, h) })
}

// sniff keeps from bbolt what it would initialise, hang on, or explain badly.
func sniff(path string) error {
	f, size, err := openRegular(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if size == 0 {
		// A new save file is never empty, so this may be all that is left of one.
		return fmt.Errorf("%w (it is empty); restore a backup, or delete it to start a new save", ErrNotSaveFile)
	}
	m, err := boltpage.LatestMeta(f)
	if err == nil && size < 2*m.PageSize {
		return damaged("it is cut short, to %d bytes", size)
	}
	return pageError(err)
}

// openRegular opens a file for reading. It looks first, since opening a pipe would block.
func openRegular(path string) (f *os.File, size int64, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, 0, err
	case info.IsDir():
		return nil, 0, notSaveFile("it is a folder")
	case !info.Mode().IsRegular():
		return nil, 0, notSaveFile("it is not a regular file")
	}
	f, err = os.Open(path)
	return f, info.Size(), err
}

// create builds a save file under another name, lets fill add to it, and only
// then gives it its own, so a crash leaves a whole file at path or none. If
// path is taken, the error wraps fs.ErrExist.
func create(path string, h header, fill func(*file) error) error {
	folder, _ := filepath.Split(path)
	draft := folder + ".chunkstream-" + rand.Text() + ".tmp"
	empty, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot create a file in the folder %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.Remove(draft)
	if err := empty.Close(); err != nil {
		return err
	}
	f, err := openFile(draft, false)
	if err != nil {
		return fmt.Errorf("cannot create it: %w", err)
	}
	err = f.update(func(tx *bolt.Tx) error { return createContents(tx, h) })
	if err == nil && fill != nil {
		err = fill(f)
	}
	if err == nil {
		err = mirrorMeta(f)
	}
	if err := errors.Join(err, f.close()); err != nil {
		return fmt.Errorf("cannot create it: %w", err)
	}
	return publish(draft, path)
}

// publish gives the draft its name, and replaces nothing.
func publish(draft, path string) error {
	if os.Link(draft, path) == nil {
		return nil
	}
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	return os.Rename(draft, path) // FAT and some network file systems have no links
}

// syncFolder makes a new file's name durable. Systems that cannot sync a folder,
// such as Windows, refuse; nothing more can be done there.
func syncFolder(path string) {
	folder, _ := filepath.Split(path)
	if f, err := os.Open(folder + "."); err == nil {
		_ = f.Sync()
		f.Close()
	}
}

// mirrorMeta commits nothing, so that both meta pages lead to the latest records.
// bbolt takes a damaged meta page for a torn write and silently uses the other,
// which would otherwise be one save behind.
func mirrorMeta(f *file) error { return f.update(func(*bolt.Tx) error { return nil }) }
