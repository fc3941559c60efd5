package gen

import (
	"bytes"
	"go/types"
	"path"
	"regexp"
	"slices"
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

func (f *goFile) bytes() ([]byte, error) {
	var b bytes.Buffer
	err := f.Render(&b)
	return b.Bytes(), err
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

func (f *goFile) goType(t *model.Type) *jen.Statement {
	switch {
	case t.Enum != nil && f.s.Output.Enums.Dir == f.pkg.Dir:
		return jen.Id(t.Enum.Name.Go())
	case t.Enum != nil:
		return f.qual(f.s.Output.Enums.Import, t.Enum.Name.Go())
	case t.Extern != nil && t.Extern.Import == "":
		return jen.Id(t.Extern.Go)
	case t.Extern != nil:
		return f.qual(t.Extern.Import, t.Extern.Go)
	case t.Event != nil:
		return jen.Id(t.Event.Name.Go())
	case t.Elem == nil:
		return jen.Id(t.Builtin)
	case t.Len == 0:
		return jen.Index().Add(f.goType(t.Elem))
	}
	return jen.Index(jen.Lit(t.Len)).Add(f.goType(t.Elem))
}

// taken lists the variables in scope where a table spells a column's type, and
// the names that no import can have.
var taken = strings.Fields("t row last id init main")

// notInAlias is what jennifer drops from a folder's name to name an import.
var notInAlias = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]`)

// qual refers to another package, under a name that hides nothing and that
// nothing hides.
func (f *goFile) qual(importPath, name string) *jen.Statement {
	base := notInAlias.ReplaceAllString(strings.ToLower(path.Base(importPath)), "")
	if slices.Contains(taken, base) || types.Universe.Lookup(base) != nil {
		f.ImportAlias(importPath, base+"pkg")
	} else if enums := f.s.Output.Enums; importPath == enums.Import && base == enums.Name {
		f.ImportName(importPath, base)
	}
	return jen.Qual(importPath, name)
}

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
