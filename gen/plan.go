package gen

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/chunkstream/chunkstream/schema"
)

// Change is a file that is missing, stale or no longer generated.
type Change struct {
	Path string
	Old  []byte // nil if the file is missing
	New  []byte // nil if the file is to be removed
}

// Diff returns the change as a unified diff.
func (c Change) Diff() string {
	from, to := filepath.ToSlash(c.Path), filepath.ToSlash(c.Path)
	if c.Old == nil {
		from = "/dev/null"
	}
	if c.New == nil {
		to = "/dev/null"
	}
	return udiff.Unified(from, to, string(c.Old), string(c.New))
}

// Plan returns the changes that would bring the outputs of s up to date. It
// writes nothing, and fails if an output would replace a file that was not
// generated from s.
func Plan(s *schema.Schema) ([]Change, error) {
	tree := model.Open((*model.Sealed)(s))
	if tree == nil {
		return nil, errors.New("gen: Plan got a nil or zero schema; use one from schema.Load")
	}
	return plan(tree)
}

func plan(s *model.Schema) ([]Change, error) {
	files, err := render(s)
	if err != nil {
		return nil, err
	}
	changes := leftovers(s, files)
	errs := []error{checkAbandonedLock(s), checkUnrecordedLayouts(s)}
	for _, f := range files {
		old, err := readOutput(f.path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			changes = append(changes, Change{f.path, nil, f.data})
		case err != nil:
			errs = append(errs, err)
		case !bytes.Equal(old, f.data):
			errs = append(errs, checkOwner(s, f.path, old))
			changes = append(changes, Change{f.path, old, f.data})
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return changes, nil
}

// readOutput ignores CRLF, which git may add on checkout.
func readOutput(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file; move it, or change the output in the schema", path)
	}
	data, err := os.ReadFile(path)
	return append([]byte{}, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))...), err
}

// checkOwner fails unless the file came from s, or from a schema that no longer
// exists, as after a rename.
func checkOwner(s *model.Schema, path string, data []byte) error {
	source, generated := sourceOf(path, data)
	if !generated {
		return fmt.Errorf("%s: statsgen did not generate this file and will not overwrite it; move it, or change the output in %s", path, s.Path)
	}
	if _, err := os.Stat(source); err == nil && !sameFile(source, s.Path) {
		return fmt.Errorf("%s: generated from another schema, %s; delete it, or change the output in %s", path, source, s.Path)
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// leftovers finds files that s once generated and no longer does: those in the
// lock, and, in case the lock was lost, those beside the Go outputs.
func leftovers(s *model.Schema, files []file) []Change {
	candidates := slices.Clone(s.Generated)
	for _, p := range []model.Package{s.Output.Tables, s.Output.Enums, s.Output.Events, s.Output.Stats} {
		entries, _ := os.ReadDir(p.Dir) // a missing folder has no leftovers
		for _, e := range entries {
			if strings.HasSuffix(e.Name(), goSuffix) {
				candidates = append(candidates, filepath.Join(p.Dir, e.Name()))
			}
		}
	}
	seen := map[string]bool{}
	for _, f := range files {
		seen[absolute(f.path)] = true
	}
	var changes []Change
	for _, path := range candidates {
		if seen[absolute(path)] {
			continue
		}
		seen[absolute(path)] = true
		// A link or a change of letter case can give an output a second name.
		if slices.ContainsFunc(files, func(f file) bool { return sameFile(f.path, path) }) {
			continue
		}
		old, err := readOutput(path)
		if err != nil || checkOwner(s, path, old) != nil {
			continue
		}
		if source, _ := sourceOf(path, old); sameFile(source, s.Path) || slices.Contains(s.Generated, path) {
			changes = append(changes, Change{path, old, nil})
		}
	}
	return changes
}
