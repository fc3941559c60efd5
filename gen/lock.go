package gen

import (
	"path/filepath"

	"github.com/chunkstream/chunkstream/schema"
)

// lock writes the file that schema.Load holds the next version of s to.
func lock(s *schema.Schema, files []file) []byte {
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
	for i, f := range files {
		w.blankIf(i == 0)
		w.line("file %s", relative(filepath.Dir(s.Output.Lock), f.path))
	}
	return w.Bytes()
}
