//go:build unix

package store

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
)

// waysToLoseTheName take an open file's name from it.
var waysToLoseTheName = map[string]func(t *testing.T, path string){
	"a copy is renamed over it": func(t *testing.T, path string) {
		must(t, os.WriteFile(path+".copy", readFile(t, path), 0o600))
		must(t, os.Rename(path+".copy", path))
	},
	"it is deleted":         func(t *testing.T, path string) { must(t, os.Remove(path)) },
	"its folder is deleted": func(t *testing.T, path string) { must(t, os.RemoveAll(filepath.Dir(path))) },
}

func TestEditToAFileThatLostItsNameIsAnErrorAndStaysUnsaved(t *testing.T) {
	for name, lose := range waysToLoseTheName {
		t.Run(name, func(t *testing.T) {
			path := closedFile(t)
			db := open(t, path)
			g := newGame(t, 0, streaming.Config[int]{Store: db})
			g.settle()
			lose(t, path)
			g.set(at(0), 7)
			wantError(t, g.Close(), ErrReplaced, path)
			if unsaved := maps.Collect(g.Unsaved()); len(unsaved) != 1 || unsaved[at(0)] != 7 {
				t.Errorf("the unsaved chunks are %v", unsaved)
			}

			rescued := tempPath(t)
			if lacking(t, db, at(1))[0] {
				t.Error("the open file's record is lacking")
			}
			must(t, db.Backup(t.Context(), rescued, nil))
			wantRecord(t, open(t, rescued), at(1), []byte("castle"))
			if db.Compact(t.Context(), nil) == nil {
				t.Error("Compact took the name back")
			}
		})
	}
}

func TestCloseSaysThatEarlierSavesWentToAFileThatLostItsName(t *testing.T) {
	for name, lose := range waysToLoseTheName {
		t.Run(name, func(t *testing.T) {
			db := open(t, tempPath(t))
			save(t, db, at(0), []byte("hut"))
			lose(t, db.path)
			wantError(t, db.Close(), ErrReplaced, db.path)
		})
	}
}

func TestLosingTheNameInTheMiddleOfASaveFailsIt(t *testing.T) {
	db := open(t, tempPath(t))
	wantError(t, db.file.update(func(*bolt.Tx) error { return os.Remove(db.path) }), ErrReplaced)
}

func TestSavingGoesOnWhenTheFileIsPutBack(t *testing.T) {
	db := open(t, tempPath(t))
	must(t, os.Rename(db.path, db.path+".old"))
	wantError(t, db.Save(t.Context(), []streaming.Record{{Pos: at(0)}}), ErrReplaced)
	wantError(t, db.Save(t.Context(), nil), ErrReplaced)
	must(t, os.Rename(db.path+".old", db.path))
	must(t, db.Save(t.Context(), nil))
	save(t, db, at(0), []byte("hut"))
}

func TestChangingTheWorkingFolderDoesNotLoseTheFile(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(os.MkdirAll(dir+"/a/b", 0o700), os.Symlink(dir+"/a/b", dir+"/link")))
	t.Chdir(dir + "/link")
	db := open(t, "../world.save")
	t.Chdir(t.TempDir())
	save(t, db, at(0), []byte("hut"))
	must(t, db.Close())
	wantRecord(t, open(t, dir+"/a/world.save"), at(0), []byte("hut"))
}

func TestReleasedFileThatAnotherProgramWroteToIsNotUsedAgain(t *testing.T) {
	db := open(t, closedFile(t))
	must(t, db.file.release())
	other := open(t, db.path)
	save(t, other, at(1), []byte("ruin"))
	must(t, other.Close())
	wantError(t, db.Save(t.Context(), []streaming.Record{{Pos: at(1)}}), ErrInUse, "another program")
	wantRecord(t, open(t, db.path), at(1), []byte("ruin"))
}

func TestCopiesKeepTheFilesPrivacyAndItsLink(t *testing.T) {
	target, link, backup := closedFile(t), tempPath(t), tempPath(t)
	must(t, errors.Join(os.Chmod(target, 0o600), os.Symlink(target, link)))
	db := open(t, link)
	must(t, errors.Join(db.Backup(t.Context(), backup, nil), db.Compact(t.Context(), nil)))
	save(t, db, at(2), []byte("hut"))
	must(t, db.Close())
	rescued := tempPath(t)
	_, err := Salvage(link, rescued, streaming.Grid{}, testWorld)
	must(t, err)
	wantRecord(t, open(t, target), at(2), []byte("hut"))
	for _, path := range []string{target, backup, rescued} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v; want mode 0600", path, info, err)
		}
	}
}

func TestZeroDBNamesItsConstructor(t *testing.T) {
	for _, db := range []*DB{nil, new(DB)} {
		ctx := t.Context()
		second := func(_ any, err error) error { return err }
		_, _, loadErr := db.Load(ctx, at(0))
		for _, err := range []error{
			loadErr,
			db.Save(ctx, nil),
			db.Lacks(ctx, nil, nil),
			db.Layer("items").Save(ctx, nil),
			second(db.SetAside(ctx, "", at(0))),
			second(db.Delete(ctx, "", nil)),
			second(db.Summary(ctx)),
			second(listed(db.ListLayer(ctx, ""))),
			db.Backup(ctx, tempPath(t), nil),
			db.Compact(ctx, nil),
			db.Close(),
		} {
			wantError(t, err, fs.ErrInvalid, "store.Open")
		}
	}
}
