package gen

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

// handWritten is the set of names that a package declares outside statsgen's
// files: "Name" at the top level, and "Type.Name" for a method. Generated code
// gives way to them, so that a newer statsgen breaks no package that compiled.
type handWritten map[string]bool

// hasMethod reports whether any of the methods is written by hand.
func (h handWritten) hasMethod(typ string, methods ...string) bool {
	return slices.ContainsFunc(methods, func(m string) bool { return h[typ+"."+m] })
}

// readHandWritten reads each Go output's folder. It takes the files of every
// system, so that the output does not depend on where statsgen runs.
func readHandWritten(out model.Output) map[string]handWritten {
	byDir := map[string]handWritten{}
	for _, p := range []model.Package{out.Tables, out.Enums, out.Events, out.Stats} {
		if p.Dir == "" || byDir[p.Dir] != nil {
			continue
		}
		byDir[p.Dir] = handWritten{}
		entries, _ := os.ReadDir(p.Dir) // the folder may not exist yet
		for _, e := range entries {
			if name := e.Name(); strings.HasSuffix(name, ".go") && name[0] != '.' && name[0] != '_' {
				byDir[p.Dir].addFile(filepath.Join(p.Dir, name), p.Name)
			}
		}
	}
	return byDir
}

// addFile takes what it can from a damaged file, which the compiler will report.
func (h handWritten) addFile(path, pkg string) {
	data, err := readOutput(path)
	if _, generated := sourceOf(path, data); err != nil || generated {
		return
	}
	f, _ := parser.ParseFile(token.NewFileSet(), path, data, parser.SkipObjectResolution)
	if f == nil || f.Name.Name != pkg {
		return
	}
	for _, decl := range f.Decls {
		switch d := decl.(type) {
		case *ast.FuncDecl:
			h[receiverPrefix(d)+d.Name.Name] = true
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				switch s := spec.(type) {
				case *ast.TypeSpec:
					h[s.Name.Name] = true
				case *ast.ValueSpec:
					for _, name := range s.Names {
						h[name.Name] = true
					}
				}
			}
		}
	}
}

// receiverPrefix is "Units." for a method of Units, *Units or *Units[T].
func receiverPrefix(d *ast.FuncDecl) string {
	if d.Recv != nil && len(d.Recv.List) > 0 {
		for n := range ast.Preorder(d.Recv.List[0].Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name + "."
			}
		}
	}
	return ""
}

// checkEntityMethods refuses a hand-written method that a table of entities cannot give way to.
func checkEntityMethods(s *model.Schema, own handWritten) error {
	for _, t := range s.Tables {
		for method := range strings.FieldsSeq(model.EntityMethods) {
			if t.Entities && own.hasMethod(t.Name.Go(), method) {
				return fmt.Errorf("%s:%d:%d: table %q holds entities, so it needs its generated %s; rename the hand-written method", s.Path, t.At.Line, t.At.Col, t.Name, method)
			}
		}
	}
	return nil
}
