package schema

import (
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/chunkstream/chunkstream/internal/model"
	"go.yaml.in/yaml/v4"
	"golang.org/x/mod/module"
)

func (r *reader) output(n *yaml.Node) {
	before := r.count
	o := r.object(n, "output", "tables", "enums", "events", "stats", "typescript", "docs", "json_schema", "lock")
	if o == nil {
		return
	}
	keysRead := r.count == before
	out := &r.s.Output
	for _, k := range []struct {
		key      string
		pkg      *model.Package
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
	if out.Tables.Dir == out.Enums.Dir {
		out.Tables.Copies = nil // it has the originals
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

func (r *reader) goPackage(n *yaml.Node, what string) model.Package {
	keys := []string{"dir!", "package!"}
	if what == "output.tables" {
		keys = append(keys, "enums")
	}
	o := r.object(n, what, keys...)
	p := model.Package{Dir: r.relative(o, "dir"), Copies: r.copies(o), At: at(n)}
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

// copies reads the enums that a package declares for itself.
func (r *reader) copies(o object) (enums []*model.Enum) {
	var names []string
	for _, e := range r.s.Enums {
		names = append(names, string(e.Name))
	}
	for _, n := range r.items(o, "enums") {
		name, _ := r.text(object{"an enum's name": n}, "an enum's name")
		switch i := slices.Index(names, name); {
		case n.Kind != yaml.ScalarNode:
		case i < 0:
			r.unknown(at(n), "enum", name, names)
		case !slices.Contains(enums, r.s.Enums[i]):
			enums = append(enums, r.s.Enums[i])
		}
	}
	return enums
}

func (r *reader) tsModule(o object) string {
	p, ok := r.text(o, "ts_import")
	if ok && (!tsModulePattern.MatchString(p) || o["ts_import"].ShortTag() != "!!str") {
		r.add(at(o["ts_import"]), "%s is not a TypeScript module; write it like ./geometry.js", quote(p))
	}
	return p
}

func (r *reader) importPath(o object) string {
	p, ok := r.text(o, "import")
	if ok && (module.CheckImportPath(p) != nil || o["import"].ShortTag() != "!!str") {
		r.add(at(o["import"]), "%s is not a Go import path; write it like example.com/game/geom", quote(p))
	}
	return p
}
