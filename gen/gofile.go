package gen

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/dave/jennifer/jen"
)

const goSuffix = "_gen.go"

// goFile is a Go file being generated into pkg.
type goFile struct {
	*jen.File
	s   *model.Schema
	pkg model.Package
	own handWritten
}

// renderGo returns the file at path that emit fills. It renders again for as long
// as an import's name is also that of a variable or a hand-written declaration.
func renderGo(s *model.Schema, p model.Package, own handWritten, path string, emit func(*goFile)) ([]byte, error) {
	aliases := map[string]string{}
	for {
		f := &goFile{File: jen.NewFilePathName(p.Import, p.Name), s: s, pkg: p, own: own}
		f.HeaderComment("// " + marker(s, path))
		emit(f)
		for importPath, alias := range aliases {
			f.ImportAlias(importPath, alias)
		}
		var b bytes.Buffer
		if err := f.Render(&b); err != nil {
			return nil, err
		}
		clashes, err := clashingImports(b.Bytes(), own)
		if len(clashes) == 0 {
			return b.Bytes(), err
		}
		for importPath, name := range clashes {
			aliases[importPath] = name + "pkg"
		}
	}
}

// comment adds text as line comments, which nothing in the text can end.
func comment(g *jen.Group, text string) {
	for i, line := range wrap(text) {
		if i == 0 && strings.HasPrefix(line, "+build") {
			line = `\` + line // or gofmt would make it a build constraint
		}
		g.Comment("// " + line)
	}
}

// decl starts a top-level declaration with its comment.
func (f *goFile) decl(doc string) *jen.Statement {
	f.Line()
	comment(f.Group, doc)
	return f.Null()
}

// spell returns a type as source for [goFile.code].
func (f *goFile) spell(t *model.Type) string {
	switch {
	case t.Enum != nil:
		return f.from(f.s.Output.EnumsFor(f.pkg.Dir, t.Enum), t.Enum.Name.Go())
	case t.Ref != "":
		return f.from(f.s.Output.Tables, t.Ref.Go()+"Handle")
	case t.Extern != nil && t.Extern.Import == "":
		return t.Extern.Go
	case t.Extern != nil:
		return imported(t.Extern.Import, t.Extern.Go)
	case t.Event != nil:
		return t.Event.Name.Go()
	case t.Elem == nil:
		return t.Builtin
	case t.Len == 0:
		return "[]" + f.spell(t.Elem)
	}
	return fmt.Sprintf("[%d]%s", t.Len, f.spell(t.Elem))
}

// from spells a name that is generated into p.
func (f *goFile) from(p model.Package, name string) string {
	if p.Dir == f.pkg.Dir {
		return name
	}
	return imported(p.Import, name)
}

func (f *goFile) goType(t *model.Type) *jen.Statement { return f.code(f.spell(t)) }

func (f *goFile) zero(t *model.Type) *jen.Statement {
	switch {
	case t.Extern != nil:
		return jen.Op("*").New(f.goType(t))
	case t.Len > 0:
		return f.goType(t).Values()
	case t.Elem != nil:
		return jen.Nil()
	case t.Builtin == "bool":
		return jen.False()
	case t.Builtin == "string":
		return jen.Lit("")
	}
	return jen.Lit(0)
}

// onePerLine is a composite literal with one element to a line.
var onePerLine = jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}

// constant returns v, a value of type t.
func (f *goFile) constant(t *model.Type, v *model.Value) jen.Code {
	switch {
	case t.Enum != nil:
		return f.code(f.from(f.s.Output.EnumsFor(f.pkg.Dir, t.Enum), t.Enum.Prefix+model.Name(v.Text).Go()))
	case t.Builtin == "string":
		return jen.Lit(v.Text)
	case t.Elem == nil:
		return jen.Op(v.Text)
	}
	return f.goType(t).ValuesFunc(func(g *jen.Group) {
		for _, elem := range v.Elems {
			g.Add(f.constant(t.Elem, elem))
		}
	})
}
