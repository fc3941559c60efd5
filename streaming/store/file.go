//go:build unix || windows

package store

import (
	"errors"
	"io/fs"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// file is a bbolt database whose panics and memory faults come back as errors.
// Open has checked its pages, so those mean that it changed under us: another
// program cut it or wrote to it, or the disk went away.
type file struct {
	path     string // absolute
	readOnly bool

	writing      sync.Mutex  // held for a write transaction, and taken before beginning
	identity     os.FileInfo // changes only with both locks held
	watchers     []*keySet   // of the index, and of the copies under way
	unsyncedName string      // the path whose folder has yet to be synced, if any
	index        index

	beginning  sync.Mutex // held while a transaction of either kind begins
	bolt       *bolt.DB   // nil while the file is released
	os         *os.File
	size       int64  // as of the last beginning; bbolt never shrinks a file
	releasedAt uint64 // the last transaction before a release
	closed     bool

	held   atomic.Bool           // bolt is not nil, so no other program can be writing
	damage atomic.Pointer[error] // the first; nothing is read or written after it
	wedged atomic.Bool           // bbolt panicked with a lock held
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
	err := f.transact(true, func(tx *bolt.Tx) error {
		if err := f.safelyNamed(); err != nil {
			return err
		}
		if err := fn(tx); err != nil {
			return err
		}
		if err := tx.Commit(); err != nil {
			return err
		}
		return f.stillAtPath() // it may have lost its name during the commit
	})
	if err != nil {
		// If the commit lost the mapping, mend it now, while the file is surely at its path.
		_ = f.view(func(*bolt.Tx) error { return nil })
	}
	return err
}

// safelyNamed returns nil if the next Open would find this file, even after a crash.
func (f *file) safelyNamed() error {
	if err := f.stillAtPath(); err != nil {
		return err
	}
	return f.syncName()
}

// writable returns why no save could succeed, as far as that shows without writing.
func (f *file) writable() (err error) {
	if f.readOnly {
		return errReadOnly
	}
	f.whileNoSaves(func() { err = f.view(func(*bolt.Tx) error { return f.safelyNamed() }) })
	return err
}

// whileNoSaves runs fn between two saves.
func (f *file) whileNoSaves(fn func()) {
	f.writing.Lock()
	defer f.writing.Unlock()
	fn()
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
func (f *file) begin(write bool) (*bolt.Tx, error) {
	f.beginning.Lock()
	defer f.beginning.Unlock()
	tx, err := f.tryBegin(write)
	if !errors.Is(err, bolterrors.ErrInvalidMapping) {
		return tx, err
	}
	// To grow its mapping bbolt drops the old one first. If the new one fails,
	// it has none until it is opened again.
	if err := f.release(); err != nil {
		return nil, err
	}
	return f.tryBegin(write)
}

func (f *file) usable() error {
	if f.closed {
		return fs.ErrClosed
	}
	if damage := f.damage.Load(); damage != nil {
		return *damage
	}
	return nil
}

// sound reports whether the file is held and not known to be damaged. It takes no lock.
func (f *file) sound() bool { return f.held.Load() && f.damage.Load() == nil }

func (f *file) tryBegin(write bool) (tx *bolt.Tx, err error) {
	if err := f.usable(); err != nil {
		return nil, err
	}
	if f.bolt == nil {
		if err := f.acquire(); err != nil {
			return nil, err
		}
	}
	info, err := f.os.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() < f.size {
		return nil, f.fail(damaged("it was cut from %d to %d bytes while open", f.size, info.Size()))
	}
	f.size = info.Size()
	if write {
		f.identity = info // FAT numbers a file by its first block, so a new file's number changes
	}
	err = f.guard(func() (err error) {
		tx, err = f.bolt.Begin(write)
		return err
	})
	if errors.Is(err, ErrDamaged) {
		f.wedged.Store(true)
	}
	return tx, err
}
