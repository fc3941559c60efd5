//go:build unix

package store

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

func TestNoOtherOpenerGetsInDuringCompactions(t *testing.T) {
	db := open(t, closedFile(t))
	var tries atomic.Int32
	var done atomic.Bool
	var wg sync.WaitGroup
	for _, opener := range []func() (*DB, error){
		func() (*DB, error) { return Open(db.path, streaming.Grid{}, testWorld) },
		func() (*DB, error) { return OpenReadOnly(db.path) },
	} {
		wg.Go(func() {
			for ; !done.Load(); tries.Add(1) {
				if other, err := opener(); !errors.Is(err, ErrInUse) {
					t.Errorf("another opener got %v", err)
					_ = other.Close()
				}
			}
		})
	}
	for i := 0; (i < 10 || tries.Load() < 4) && !t.Failed(); i++ {
		if err := errors.Join(db.Compact(t.Context(), nil), db.Save(t.Context(), []streaming.Record{{Pos: at(i)}})); err != nil {
			t.Error(err)
		}
	}
	done.Store(true)
	wg.Wait()
}

// onFolderSync runs fn in the place of each sync of a folder, for the rest of the test.
func onFolderSync(t *testing.T, fn func() error) {
	old := syncOpenFolder
	t.Cleanup(func() { syncOpenFolder = old })
	syncOpenFolder = func(*os.File) error { return fn() }
}

func TestCompactedFileIsLockedAsItGetsItsName(t *testing.T) {
	db, tried := open(t, closedFile(t)), false
	onFolderSync(t, func() error {
		_, err := OpenReadOnly(db.path)
		tried = errors.Is(err, ErrInUse)
		return nil
	})
	must(t, db.Compact(t.Context(), nil))
	if !tried {
		t.Error("the file was free just after the rename")
	}
}

func TestCompactKeepsTheOwnerGroupAndPermissionsThatTheFileHasNow(t *testing.T) {
	db := open(t, closedFile(t))
	owner, group := 1234, 5678
	if os.Chown(db.path, owner, group) != nil {
		groups, err := os.Getgroups()
		must(t, err)
		owner, group = os.Geteuid(), os.Getegid()
		for _, other := range groups {
			if other != os.Getegid() {
				group = other
			}
		}
		must(t, os.Chown(db.path, owner, group))
	}
	must(t, errors.Join(os.Chmod(db.path, 0o660), db.Compact(t.Context(), nil)))
	info, err := os.Stat(db.path)
	must(t, err)
	if stat := info.Sys().(*syscall.Stat_t); int(stat.Uid) != owner || int(stat.Gid) != group || info.Mode().Perm() != 0o660 {
		t.Errorf("the file is %d:%d %v; want %d:%d and 0660", stat.Uid, stat.Gid, info.Mode(), owner, group)
	}
}

func TestNothingCountsAsDurableWhileItsFolderCannotBeSynced(t *testing.T) {
	db, copied, damaged := open(t, closedFile(t)), tempPath(t), closedFile(t)
	var syncErr error = syscall.EIO
	onFolderSync(t, func() error { return syncErr })

	wantError(t, db.Backup(t.Context(), copied, nil), syscall.EIO, copied, "folder")
	_, err := Salvage(damaged, copied, streaming.Grid{}, testWorld)
	wantError(t, err, syscall.EIO, copied)
	_, err = os.Stat(copied)
	wantError(t, err, fs.ErrNotExist)

	wantError(t, db.Compact(t.Context(), nil), syscall.EIO, db.path, "folder")
	wantRecord(t, db, at(1), []byte("castle"))
	created := open(t, tempPath(t))
	for _, db := range []*DB{db, created} {
		syncErr = syscall.EIO
		wantError(t, db.Save(t.Context(), nil), syscall.EIO)
		wantError(t, db.Save(t.Context(), []streaming.Record{{Pos: at(2)}}), syscall.EIO)
		syncErr = nil
		save(t, db, at(2), []byte("hut"))
	}

	syncErr = syscall.EINVAL // a file system that syncs no folders
	must(t, errors.Join(db.Backup(t.Context(), copied, nil), db.Compact(t.Context(), nil)))
}
