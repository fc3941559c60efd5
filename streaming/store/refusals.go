//go:build unix || windows || js

package store

import "errors"

// The reasons for which [Open] refuses a file, and OpenIndexedDB a database;
// test for them with [errors.Is]. What is refused is not changed.
var (
	// ErrNotSaveFile means the path names something that this package did not write.
	ErrNotSaveFile = errors.New("not a chunkstream save file")
	// ErrNewerVersion means the file's format is later than this release reads.
	ErrNewerVersion = errors.New("saved by a newer release")
	// ErrWrongWorld means the file was made for another world or chunk size.
	ErrWrongWorld = errors.New("saved for another world")
	// ErrInUse means the file is open, in this process or another.
	ErrInUse = errors.New("save file is in use")
	// ErrDamaged means the file is cut short or its structure is broken; see [SalvageWithReport].
	// If that happens to an open file, every later call on its [DB] fails with it.
	ErrDamaged = errors.New("save file is damaged")
)
