package schema

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// importPathOf derives a folder's import path from the go.mod above it.
func importPathOf(dir string) string {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return ""
	}
	for below := ""; ; dir = filepath.Dir(dir) {
		if data, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			if mod := modfile.ModulePath(data); mod != "" {
				return path.Join(mod, below)
			}
			return ""
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		below = path.Join(filepath.Base(dir), below)
	}
}

// otherPackage finds a hand-written file in p's folder that is of another package.
func otherPackage(p model.Package) (file, name string) {
	entries, _ := os.ReadDir(p.Dir) // the folder may not exist yet
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), ".go") || strings.HasSuffix(e.Name(), "_test.go") {
			continue
		}
		if built, _ := build.Default.MatchFile(p.Dir, e.Name()); !built {
			continue
		}
		f, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, e.Name()), nil, parser.PackageClauseOnly|parser.ParseComments)
		if err == nil && f.Name.Name != p.Name && !ast.IsGenerated(f) {
			return e.Name(), f.Name.Name
		}
	}
	return "", ""
}

// checkPackages finds layouts in which the generated packages could not compile.
func (r *reader) checkPackages() {
	out := r.s.Output
	byDir := map[string]model.Package{}
	for _, p := range []model.Package{out.Tables, out.Enums, out.Events, out.Stats} {
		if first, ok := byDir[p.Dir]; ok && p.Name != "" && first.Name != p.Name {
			r.add(p.At, "package %q shares its folder with package %q on line %d; give both one name", p.Name, first.Name, first.At.Line)
		} else if !ok && p.Dir != "" && p.Name != "" {
			byDir[p.Dir] = p
			if file, name := otherPackage(p); file != "" {
				r.add(p.At, "package %q would share its folder with package %q of %s; use that name, or another folder", p.Name, name, file)
			}
		}
	}

	home := map[*model.Extern]string{}
	r.eachUse(func(user model.Package, d model.Decl, t *model.Type) {
		switch x := t.Extern; {
		case t.Enum != nil && !t.Enum.Local && out.Enums.Dir != "" && user.Dir != out.EnumsFor(user.Dir, t.Enum).Dir:
			if out.Enums.Name == "main" {
				r.add(d.At, "%q uses enum %q, but package main cannot be imported; move output.enums", d.Name, t.Enum.Name)
			} else if module.CheckImportPath(out.Enums.Import) != nil {
				r.add(out.Enums.At, "other packages use the enums, but %s has no import path; put it in a Go module (go mod init), under a plain ASCII name", quote(out.Enums.Dir))
			}
		case t.Ref != "" && out.Tables.Dir != "" && user.Dir != out.Tables.Dir:
			r.checkHandleImport(user, d, t)
		case x != nil && x.Import == "":
			if dir, ok := home[x]; ok && dir != user.Dir {
				r.add(x.At, "type %q is used in two Go packages; add \"import\" to say which package has it", x.Name)
			}
			home[x] = user.Dir
		}
	})
}

// checkHandleImport finds why the events' package could not import the tables'.
func (r *reader) checkHandleImport(events model.Package, d model.Decl, t *model.Type) {
	out := r.s.Output
	importsEvents := false
	r.eachUse(func(user model.Package, _ model.Decl, t *model.Type) {
		if user.Dir == out.Tables.Dir {
			importsEvents = importsEvents || t.Enum != nil && out.EnumsFor(user.Dir, t.Enum).Dir == events.Dir ||
				t.Extern != nil && t.Extern.Import != "" && t.Extern.Import == events.Import
		}
	})
	switch {
	case out.Tables.Name == "main":
		r.add(d.At, "%q uses %s, but package main cannot be imported; move output.tables", d.Name, t)
	case module.CheckImportPath(out.Tables.Import) != nil:
		r.add(out.Tables.At, "events use the tables' handles, but %s has no import path; put it in a Go module (go mod init), under a plain ASCII name", quote(out.Tables.Dir))
	case importsEvents:
		r.add(d.At, "%q uses %s, so packages %q and %q would import each other; put the events and the tables in one package, or list the tables' enums in output.tables.enums", d.Name, t, events.Name, out.Tables.Name)
	}
}

// eachUse visits the innermost type of every column, field and stat.
func (r *reader) eachUse(visit func(user model.Package, d model.Decl, t *model.Type)) {
	use := func(p model.Package, d model.Decl, t *model.Type) {
		if t != nil && p.Dir != "" {
			visit(p, d, t.Leaf())
		}
	}
	for _, t := range r.s.Tables {
		for _, c := range t.Columns {
			use(r.s.Output.Tables, c.Decl, c.Type)
		}
	}
	for _, e := range r.s.Events {
		for _, f := range e.Fields {
			use(r.s.Output.Events, f.Decl, f.Type)
		}
	}
	for _, s := range r.s.Stats {
		use(r.s.Output.Stats, s.Decl, s.Type)
	}
}
