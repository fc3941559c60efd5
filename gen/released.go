package gen

import (
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/chunkstream/chunkstream/internal/model"
)

// releasedLayout finds the layout in a table that was generated before locks recorded layouts.
var releasedLayout = regexp.MustCompile(`data\[16:\]\) != (0x[0-9a-f]{8}):\s+return nil, \w+\.New\("\w+: the snapshot is of another table, or of this one`)

// checkUnrecordedLayouts fails if a table has changed in the very run that would
// first record its layout. The old one would be forgotten, and its snapshots with it.
func checkUnrecordedLayouts(s *model.Schema) error {
	for _, t := range s.Tables {
		for _, name := range []model.Name{t.Name, t.Was.Name} {
			path := filepath.Join(s.Output.Tables.Dir, string(name)+"_table"+goSuffix)
			data, _ := readOutput(path) // with no file, no snapshot was written
			m := releasedLayout.FindSubmatch(data)
			if m != nil && len(t.Earlier) == 0 && string(m[1]) != snapshotLayout(t) {
				return fmt.Errorf("%s:%d:%d: table %q has changed, and %s does not yet record the layout that it had; undo the change, generate once, and make it again; or, to give up its old snapshots, delete %s",
					s.Path, t.At.Line, t.At.Col, t.Name, filepath.Base(s.Output.Lock), path)
			}
		}
	}
	return nil
}
