package schema

import (
	"go/token"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

func (r *reader) output(n *yaml.Node) {
	before := len(r.list)
	o := r.object(n, "output", "tables", "enums", "events", "stats", "typescript", "docs", "json_schema", "lock")
	if o == nil {
		return
	}
	keysRead := len(r.list) == before
	out := &r.s.Output
	for _, k := range []struct {
		key      string
		pkg      *Package
		declared int
	}{
		{"tables", &out.Tables, len(r.s.Tables)},
		{"enums", &out.Enums, len(r.s.Enums)},
		{"events", &out.Events, len(r.s.Events)},
		{"stats", &out.Stats, len(r.s.Stats)},
	} {
		if o[k.key] != nil {
			*k.pkg = r.goPackage(o[k.key], "output."+k.key)
		} else if k.declared > 0 && keysRead {
			r.add(at(n), "the schema declares %s, so output needs a line like %s: { dir: game, package: game }", k.key, k.key)
		}
	}
	out.TypeScript = r.file(o, "typescript", ".ts")
	out.Docs = r.file(o, "docs", ".md")
	out.JSONSchema = r.file(o, "json_schema", ".json")
	out.Lock = r.file(o, "lock", ".lock")
	if o["lock"] == nil {
		out.Lock = filepath.Clean(strings.TrimSuffix(r.path, filepath.Ext(r.path)) + ".lock")
	}
}

// relative reads a path. Either slash separates, so that a schema means the
// same on every system.
func (r *reader) relative(o object, key string) string {
	p, ok := r.text(o, key)
	p = strings.ReplaceAll(p, `\`, "/")
	switch {
	case !ok:
	case p == "" || strings.ContainsFunc(p, unicode.IsControl):
		r.add(at(o[key]), "%s must be a path on one line, not %s", key, quote(p))
	case p[0] == '/' || p[0] == '~' || len(p) > 1 && p[1] == ':':
		r.add(at(o[key]), "%s must be relative to the schema's folder, not %s", key, quote(p))
	default:
		return filepath.Join(filepath.Dir(r.path), filepath.FromSlash(p))
	}
	return ""
}

// file reads the path of an output. Each has its own extension, so no two
// outputs can be the same file.
func (r *reader) file(o object, key, ext string) string {
	p := r.relative(o, key)
	if p != "" && filepath.Ext(p) != ext {
		r.add(at(o[key]), "%s must name a file that ends in %s", key, ext)
		return ""
	}
	return p
}

func (r *reader) goPackage(n *yaml.Node, what string) Package {
	o := r.object(n, what, "dir!", "package!")
	p := Package{Dir: r.relative(o, "dir"), at: at(n)}
	if name, ok := r.text(o, "package"); packagePattern.MatchString(name) && !token.IsKeyword(name) {
		p.Name = name
	} else if ok {
		r.add(at(o["package"]), "%s cannot name a Go package; use a lower-case word that is not a keyword", quote(name))
	}
	if p.Dir != "" {
		p.Import = importPathOf(p.Dir)
	}
	return p
}

func (r *reader) importPath(o object) string {
	p, ok := r.text(o, "import")
	if ok && module.CheckImportPath(p) != nil {
		r.add(at(o["import"]), "%s is not a Go import path; write it like example.com/game/geom", quote(p))
	}
	return p
}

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

// checkPackages finds layouts in which the generated packages could not compile.
func (r *reader) checkPackages() {
	out := r.s.Output
	byDir := map[string]Package{}
	for _, p := range []Package{out.Tables, out.Enums, out.Events, out.Stats} {
		if first, ok := byDir[p.Dir]; ok && p.Name != "" && first.Name != p.Name {
			r.add(p.at, "package %q shares its folder with package %q on line %d; give both one name", p.Name, first.Name, first.at.line)
		} else if p.Dir != "" && p.Name != "" {
			byDir[p.Dir] = p
		}
	}

	home := map[*Extern]string{}
	r.eachUse(func(user Package, d Decl, t *Type) {
		switch x := t.Extern; {
		case t.Enum != nil && out.Enums.Dir != "" && user.Dir != out.Enums.Dir:
			if out.Enums.Name == "main" {
				r.add(d.at, "%q uses enum %q, but package main cannot be imported; move output.enums", d.Name, t.Enum.Name)
			} else if module.CheckImportPath(out.Enums.Import) != nil {
				r.add(out.Enums.at, "other packages use the enums, but %s has no import path; put it in a Go module (go mod init), under a plain ASCII name", quote(out.Enums.Dir))
			}
		case x != nil && x.Import == "":
			if dir, ok := home[x]; ok && dir != user.Dir {
				r.add(x.at, "type %q is used in two Go packages; add \"import\" to say which package has it", x.Name)
			}
			home[x] = user.Dir
		}
	})
}

// eachUse visits the innermost type of every column, field and stat.
func (r *reader) eachUse(visit func(user Package, d Decl, t *Type)) {
	use := func(p Package, d Decl, t *Type) {
		if t != nil && p.Dir != "" {
			visit(p, d, t.leaf())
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
