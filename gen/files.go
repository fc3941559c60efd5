package gen

import (
	"fmt"
	"path/filepath"

	"github.com/chunkstream/chunkstream/internal/model"
)

type file struct {
	path string
	data []byte
}

// render generates every output of s. The lock comes last, so that it is
// written only once the files that it lists are.
func render(s *model.Schema) ([]file, error) {
	var files []file
	var failed error
	own := readHandWritten(s.Output)
	if err := checkEntityMethods(s, own[s.Output.Tables.Dir]); err != nil {
		return nil, err
	}
	addGo := func(p model.Package, name string, emit func(*goFile)) {
		path := filepath.Join(p.Dir, name+goSuffix)
		data, err := renderGo(s, p, own[p.Dir], path, emit)
		if err != nil {
			failed = fmt.Errorf("%s: statsgen produced invalid Go, which is a bug in statsgen: %w", path, err)
		}
		files = append(files, file{path, data})
	}
	addText := func(path string, emit func(*model.Schema) []byte) {
		if path != "" {
			files = append(files, file{path, emit(s)})
		}
	}

	out := s.Output
	for _, t := range s.Tables {
		emit := (*goFile).table
		if t.Paged {
			emit = (*goFile).paged
		}
		addGo(out.Tables, string(t.Name)+"_table", func(f *goFile) { emit(f, t) })
	}
	if s.HasPaged() {
		addGo(out.Tables, "pages", (*goFile).pages)
	}
	if len(s.Enums) > 0 {
		addGo(out.Enums, "enums", func(f *goFile) { f.enums(s.Enums) })
	}
	if len(out.Tables.Copies) > 0 {
		addGo(out.Tables, "enums", func(f *goFile) { f.enums(out.Tables.Copies) })
	}
	if len(s.Events) > 0 {
		addGo(out.Events, "events", (*goFile).events)
	}
	if len(s.Stats) > 0 {
		addGo(out.Stats, "stats", (*goFile).stats)
	}
	addText(out.TypeScript, func(s *model.Schema) []byte { return typeScript(s, own[out.Tables.Dir]) })
	addText(out.Docs, markdown)
	addText(out.JSONSchema, jsonSchema)
	addText(out.Lock, func(s *model.Schema) []byte { return lock(s, files, own[out.Tables.Dir]) })
	return files, failed
}
