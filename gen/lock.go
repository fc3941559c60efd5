package gen

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chunkstream/chunkstream/internal/model"
)

// lock writes the file that schema.Load holds the next version of s to. own is of the tables' package.
func lock(s *model.Schema, files []file, own handWritten) []byte {
	var w writer
	w.line("# %s", marker(s, s.Output.Lock))
	w.line("# Commit this file. It pins the numbers that other programs rely on.")
	for i, st := range s.Stats {
		w.blankIf(i == 0)
		w.line("stat %d %s %s", i, st.Name, st.Type)
	}
	for _, e := range s.Enums {
		w.blank()
		for i, v := range e.Values {
			w.line("enum %s %d %s", e.Name, i, v.Name)
		}
	}
	var layouts []*model.Layout
	for _, t := range s.Tables {
		layouts = append(layouts, t.Earlier...)
		if t.Recorded || hasSnapshot(t, own) {
			layouts = append(layouts, t.Layout())
		}
	}
	for i, l := range append(layouts, s.RemovedLayouts...) {
		if i == 0 {
			w.line("\n# Each layout that a table has had, so that its old snapshots still read.")
		}
		w.line("%s", l)
	}
	for i, f := range files {
		w.blankIf(i == 0)
		w.line("file %s", relative(filepath.Dir(s.Output.Lock), f.path))
	}
	return w.Bytes()
}

// checkAbandonedLock fails if s has no lock but an earlier one lies beside it,
// as after a rename. Starting a new lock would silently drop the pins.
func checkAbandonedLock(s *model.Schema) error {
	if _, err := os.Stat(s.Output.Lock); err == nil || s.Output.Lock == "" {
		return nil
	}
	dir := filepath.Dir(s.Path)
	entries, _ := os.ReadDir(dir) // an unreadable folder shows no lock
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if filepath.Ext(path) != ".lock" {
			continue
		}
		if data, err := readOutput(path); err == nil && checkOwner(s, path, data) == nil {
			return fmt.Errorf("%s: no schema uses this lock any more; move it to %s to keep its pins, or delete it", path, s.Output.Lock)
		}
	}
	return nil
}
