package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// program is a Go file as the text of each import and declaration, by its first name.
type program map[string]string

// apply does what the page tells its reader: it adds the code's imports and
// declarations, in place of those with the same names.
func (p program) apply(t *testing.T, code string) {
	t.Helper()
	if !strings.Contains(code, "package main\n") {
		code = "package main\n" + code
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", code, parser.ParseComments)
	must(t, err)
	text := func(doc *ast.CommentGroup, n ast.Node) string {
		start := n.Pos()
		if doc != nil {
			start = doc.Pos()
		}
		return code[start-file.FileStart : n.End()-file.FileStart]
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			p[decl.Name.Name] = text(decl.Doc, decl)
		case *ast.GenDecl:
			switch first := decl.Specs[0].(type) {
			case *ast.TypeSpec:
				p[first.Name.Name] = text(decl.Doc, decl)
			case *ast.ValueSpec:
				p[first.Names[0].Name] = text(decl.Doc, decl)
			}
		}
	}
	for _, spec := range file.Imports {
		p[spec.Path.Value] = "import " + text(nil, spec)
	}
}

// source sorts by name, which puts the imports' quoted paths first.
func (p program) source() []byte {
	code := []byte("package main\n")
	for _, name := range slices.Sorted(maps.Keys(p)) {
		code = append(code, p[name]+"\n"...)
	}
	return code
}

// block is a step's code, or what one run then prints.
type block struct {
	isCode bool
	text   string
}

func readPage(t *testing.T) []block {
	t.Helper()
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "tutorial.md"))
	must(t, err)
	var blocks []block
	for _, match := range regexp.MustCompile("(?s)```(go|text)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, block{match[1] == "go", match[2]})
	}
	return blocks
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestThePagesStepsAddUpToThisProgram(t *testing.T) {
	page, here := program{}, program{}
	for _, b := range readPage(t) {
		if b.isCode {
			page.apply(t, b.text)
		}
	}
	code, err := os.ReadFile("main.go")
	must(t, err)
	here.apply(t, string(code))
	if diff := cmp.Diff(page, here); diff != "" {
		t.Errorf("docs/tutorial.md (-) and main.go (+) differ:\n%s", diff)
	}
}

func TestEachStepOfThePagePrintsWhatItSays(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program for each step")
	}
	dir := t.TempDir()
	source, binary := filepath.Join(dir, "main.go"), filepath.Join(dir, "beacon.exe")
	soFar, step, runs := program{}, 0, 0
	for _, b := range readPage(t) {
		if b.isCode {
			step++
			soFar.apply(t, b.text)
			must(t, os.WriteFile(source, soFar.source(), 0o666))
			if out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s", "-o", binary, source).CombinedOutput(); err != nil {
				t.Fatalf("step %d does not build: %v\n%s", step, err, out)
			}
			continue
		}
		runs++
		run := exec.CommandContext(t.Context(), binary)
		run.Dir = dir
		if out, err := run.CombinedOutput(); err != nil || string(out) != b.text {
			t.Errorf("step %d prints (%v):\n%sbut the page says:\n%s", step, err, out, b.text)
		}
	}
	if step == 0 || runs < step {
		t.Errorf("the page has %d steps and the output of %d runs", step, runs)
	}
}
