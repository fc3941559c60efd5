//go:build unix || windows

package store

import (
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
// bounds, and opens only for the same again. An ID of the form "NEW | formerly OLD"
// opens a file of either, and creates one of NEW.
//
// Open reads through the file once to check its structure. It leaves a file
// that it refuses as it was; see [ErrNotSaveFile] and the errors beside it.
// The caller closes the DB, after the streamers that use it.
func Open(path string, grid streaming.Grid, worldID string) (*DB, error) {
	h, err := newHeader(grid, worldID)
	if err != nil {
		return nil, inFile(path, err)
	}
	db := &DB{path: path}
	db.file, err = openOrCreate(path, h.current(), func(stored Header) error {
		db.header = stored
		return h.match(stored)
	})
	if err != nil {
		return nil, inFile(path, err)
	}
	return db, nil
}

// OpenReadOnly opens a save file of any world, for a tool that looks at it or
// copies it. It checks the file as [Open] does, and never creates or changes one:
// saves fail with [io/fs.ErrPermission]. Several readers can have a file open, but
// none beside a writer.
func OpenReadOnly(path string) (*DB, error) {
	db := &DB{path: path}
	var err error
	if db.file, err = inspect(path, func(h Header) error { db.header = h; return nil }); err != nil {
		return nil, inFile(path, err)
	}
	return db, nil
}

func openOrCreate(path string, h Header, accept func(Header) error) (*file, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && path != "" {
		// If another process creates it first, that file is checked like any other.
		if err := create(path, h); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	f, err := inspect(path, accept)
	if err != nil {
		return nil, err
	}
	f.close()
	if f, err = openFile(path, false); err != nil {
		return nil, err
	}
	// Whoever created or compacted the file may have died before its name was durable.
	if f.unsyncedName, err = filepath.EvalSymlinks(f.path); err != nil {
		f.unsyncedName = f.path
	}
	_ = f.syncName() // loads need no sync, and each save tries again
	return f, nil
}

func create(path string, h Header) error {
	d, err := newDraft(path, h, 0o666)
	if err != nil {
		return err
	}
	defer d.discard()
	return d.link()
}

// inspect opens the file for reading, if it is sound and accept takes its header.
func inspect(path string, accept func(Header) error) (*file, error) {
	if err := sniff(path); err != nil {
		return nil, err
	}
	f, err := openFile(path, true)
	if err != nil {
		return nil, err
	}
	info, err := f.os.Stat()
	if err == nil {
		err = pageError(boltpage.Check(f.os, info.Size()))
	}
	if err == nil {
		err = f.view(func(tx *bolt.Tx) error {
			h, err := readHeader(tx)
			if err != nil {
				return err
			}
			if err := accept(h); err != nil {
				return err
			}
			return checkTally(tx)
		})
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// sniff keeps from bbolt what it would initialise, hang on, or explain badly.
func sniff(path string) error {
	f, info, err := openRegular(path)
	if err != nil {
		return err
	}
	defer f.Close()
	size := info.Size()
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
func openRegular(path string) (*os.File, os.FileInfo, error) {
	if path == "" {
		return nil, nil, errEmptyPath
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return nil, nil, notSaveFile("it is a folder")
	case !info.Mode().IsRegular():
		return nil, nil, notSaveFile("it is not a regular file")
	}
	f, err := os.Open(path)
	return f, info, err
}
