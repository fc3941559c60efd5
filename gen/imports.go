package gen

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/dave/jennifer/jen"
)

// standard lists the packages that source for [goFile.code] may use by name.
var standard = map[string]string{
	"binary": "encoding/binary", "bits": "math/bits", "bytes": "bytes", "errors": "errors", "fmt": "fmt", "iter": "iter", "json": "encoding/json",
	"maphash": "hash/maphash", "math": "math", "rand": "math/rand/v2", "reflect": "reflect", "runtime": "runtime", "slices": "slices", "strconv": "strconv",
}

// imported spells a name from any other package, in source for [goFile.code].
func imported(importPath, name string) string { return "«" + importPath + "»." + name }

var (
	qualified   = regexp.MustCompile(`(?:«([^»]*)»|\b([a-z]+))\.([A-Z]\w*)`)
	placeholder = regexp.MustCompile(`\b[A-Z]{2,}\b`)
)

// fill replaces each whole word in capitals that pairs has a value for. What it
// puts in is not searched again.
func fill(source string, pairs ...string) string {
	return placeholder.ReplaceAllStringFunc(source, func(word string) string {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == word {
				return pairs[i+1]
			}
		}
		return word
	})
}

// code is Go source, filled from pairs, that imports the packages that it uses.
// Long methods read better this way than as calls to jennifer. The source may
// hold a schema's names, which are checked, but never its free text.
func (f *goFile) code(source string, pairs ...string) *jen.Statement {
	source = fill(source, pairs...)
	s, done := jen.Null(), 0
	for _, m := range qualified.FindAllStringSubmatchIndex(source, -1) {
		var importPath string
		if m[2] >= 0 {
			importPath = source[m[2]:m[3]]
		} else if importPath = standard[source[m[4]:m[5]]]; importPath == "" {
			continue
		} else {
			f.ImportName(importPath, source[m[4]:m[5]])
		}
		s.Op(source[done:m[0]]).Add(f.qual(importPath, source[m[6]:m[7]]))
		done = m[1]
	}
	return s.Op(source[done:])
}

// notInAlias is what jennifer drops from a folder's name to name an import.
var notInAlias = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]`)

// qual refers to another package, under a name that hides nothing built in.
func (f *goFile) qual(importPath, name string) *jen.Statement {
	base := notInAlias.ReplaceAllString(strings.ToLower(path.Base(importPath)), "")
	if base == "init" || base == "main" || types.Universe.Lookup(base) != nil {
		f.ImportAlias(importPath, base+"pkg")
		return jen.Qual(importPath, name)
	}
	for _, p := range []model.Package{f.s.Output.Enums, f.s.Output.Tables} {
		if importPath == p.Import && base == p.Name && base == path.Base(importPath) {
			f.ImportName(importPath, base)
		}
	}
	return jen.Qual(importPath, name)
}

// clashingImports returns, by path, the names of a file's imports that its
// functions or the hand-written files declare too.
func clashingImports(source []byte, own handWritten) (map[string]string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	// A name that is declared anywhere also stands somewhere other than before a dot.
	declared, selecting := map[string]bool{}, map[*ast.Ident]bool{}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.File:
			selecting[n.Name] = true
		case *ast.ImportSpec:
			selecting[n.Name] = true
		case *ast.SelectorExpr:
			id, _ := n.X.(*ast.Ident)
			selecting[id] = true
		case *ast.Ident:
			declared[n.Name] = declared[n.Name] || !selecting[n]
		}
	}
	clashes := map[string]string{}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // it has been parsed
		name := path.Base(strings.TrimSuffix(importPath, "/v2"))
		if spec.Name != nil {
			name = spec.Name.Name
		} else if standard[name] != importPath {
			name = path.Base(importPath)
		}
		if declared[name] || own[name] {
			clashes[importPath] = name
		}
	}
	return clashes, nil
}
