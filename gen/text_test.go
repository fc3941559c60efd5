package gen

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"
)

// awkwardTexts would end a comment, a string or a table cell, or turn into a
// directive, if they were copied as they are.
var awkwardTexts = []string{
	"is plain.",
	`says "hi", 'hi' and \`,
	"Has `ticks` and ${injected} and %d%s",
	"ends */ const injected = 1; /* here",
	"breaks\nconst injected = 1\r\n\n\tindented\u2028const injected = 2",
	"| a | b |\n# Heading\n- item",
	"</script><img src=x> --> &amp; [link](x) *a* _b_",
	"+build ignore",
	"go:build ignore\n//go:generate injected",
	strings.Repeat("w", 74) + " +build ignore",
	"@ts-expect-error",
	"/",
	"日本語 é 👩‍💻",
}

func described(text string) string {
	quoted, _ := json.Marshal(text)
	return strings.ReplaceAll(`version: 1
output: {tables: &g {dir: ., package: g}, enums: *g, events: *g, stats: *g, typescript: a.ts, docs: a.md}
types: [{name: span, go: Duration, import: time, ts: int64, description: TEXT}]
enums: [{name: team, description: TEXT, values: [{name: red, description: TEXT}]}]
events: [{name: hit, description: TEXT, fields: &f [{name: x, type: span, description: TEXT}]}]
tables: [{name: units, description: TEXT, columns: *f}]
stats: [{name: lead, type: team, unit: TEXT, description: TEXT}]
`, "TEXT", string(quoted))
}

// identifiers returns the code of a Go file without its comments, which must
// hold no directive.
func identifiers(t *testing.T, path string) (ids []string) {
	f, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range f.Comments {
		for _, c := range group.List {
			if c.Text != "//" && !strings.HasPrefix(c.Text, "// ") || strings.HasPrefix(c.Text, "// +build") {
				t.Errorf("%s has the directive %q", path, c.Text)
			}
		}
	}
	for n := range ast.Preorder(f) {
		if id, ok := n.(*ast.Ident); ok {
			ids = append(ids, id.Name)
		}
	}
	return ids
}

func TestDescriptionsStayTextInGoAndMarkdown(t *testing.T) {
	t.Chdir(t.TempDir())
	var want []string
	var wantLines, wantCells int
	for i, text := range awkwardTexts {
		mustGenerate(t, "s.yaml", described(text))
		var got []string
		for _, path := range []string{"enums_gen.go", "events_gen.go", "stats_gen.go", "units_table_gen.go"} {
			got = append(got, identifiers(t, path)...)
			if last := strings.Fields(text); !strings.Contains(readFile(t, path), last[len(last)-1]) {
				t.Errorf("%q is missing from %s", text, path)
			}
		}
		_, page, _ := strings.Cut(readFile(t, "a.md"), "\n")
		page = strings.NewReplacer(`\\`, "", `\|`, "", `\[`, "", "\\`", "", `\*`, "").Replace(page)
		lines, cells := strings.Count(page, "\n"), 0
		for _, markup := range "|[`*<" {
			cells += strings.Count(page, string(markup))
		}
		if i == 0 {
			want, wantLines, wantCells = got, lines, cells
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q changed the Go code", text)
		}
		if lines != wantLines || cells != wantCells {
			t.Errorf("%q changed the page's markup:\n%s", text, page)
		}
	}
}
