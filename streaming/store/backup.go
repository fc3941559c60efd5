//go:build unix || windows

package store

import (
	"context"
	"path/filepath"
)

// Progress is told, now and then, how much of a long job is done. It runs on the
// caller's goroutine. A nil Progress is allowed.
type Progress func(done, total int)

func (p Progress) report(done, total int) {
	if p != nil {
		p(min(done, total), total)
	}
}

// Backup writes a copy of the file to a new file at path, and returns nil once
// that is on the disk. The copy is the file as of one moment during the call, in
// all layers, and has no free space. If Backup fails it leaves nothing at path.
//
// Loads and saves go on meanwhile; saves wait only for its last step. It copies
// what has been saved, so flush the streamers first. Progress counts records.
func (db *DB) Backup(ctx context.Context, path string, progress Progress) error {
	if db.zero() {
		return errZeroDB
	}
	if err := vacant(path); err != nil {
		return inFile(path, err)
	}
	return db.copy(ctx, path, progress, func(d *draft) error { return inFile(path, d.publish()) })
}

// Compact gives the file's free space back to the disk. It writes a copy beside
// the file, as [DB.Backup] does, and then puts the copy in the file's place. So it
// needs room for both, and a crash at any moment leaves a whole file.
//
// Loads and saves go on meanwhile, but for a pause at the end. On Unix the file stays
// locked throughout, and keeps its owner and group where the system allows that. If
// its folder then cannot be synced, Compact fails, and so do saves until it can.
func (db *DB) Compact(ctx context.Context, progress Progress) error {
	if db.zero() {
		return errZeroDB
	}
	if db.file.readOnly {
		return inFile(db.path, errReadOnly)
	}
	// A symbolic link stays, and the file behind it is replaced.
	target, err := filepath.EvalSymlinks(db.file.path)
	if err != nil {
		return inFile(db.path, err)
	}
	return db.copy(ctx, target, progress, func(d *draft) error { return inFile(db.path, db.file.replaceWith(d)) })
}

// replaceWith puts a draft in the file's place, and goes on with that. The caller holds f.writing.
func (f *file) replaceWith(d *draft) error {
	f.beginning.Lock()
	defer f.beginning.Unlock()
	if err := f.usable(); err != nil {
		return err
	}
	if err := f.stillAtPath(); err != nil {
		return err
	}
	return f.swap(d)
}
