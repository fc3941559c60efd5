package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/internal/model"
	jsonschemas "github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

// everything uses every key once.
const everything = `version: 1
output:
  tables: {dir: t, package: t, enums: [team]}
  enums: {dir: g, package: g}
  events: {dir: g, package: g}
  stats: {dir: g, package: g}
  typescript: a.ts
  docs: a.md
  json_schema: a.json
  lock: a.lock
types:
- {name: point, description: d, go: Point, import: image, ts: {X: int}}
- {name: id, go: ID, ts: string}
- {name: cell, go: Cell, ts_import: ./cell.js}
enums:
- {name: team, description: d, prefix: Side, values: [red, {name: blue, description: d}]}
events:
- {name: hit, description: d, batch: none, plain: true, fields: [{name: at, type: "[]point", optional: true, description: d}]}
tables:
- {name: units, description: d, layout: stable, payload: true, columns: [{name: hp, type: "[2]int", default: [1, 2], description: d}, {name: pal, type: ref(units), key: true}]}
stats:
- {name: fps, type: float, unit: u, kind: gauge, aggregate: max, overlay: true, from: World.FPS, description: d}
`

// beyondJSONSchema matches the faults that take more than one value to see.
var beyondJSONSchema = regexp.MustCompile(`unknown (stat )?type "[a-z][a-z0-9_]*"|shares its folder|is a built-in type|would (both )?be|has no (mean|max|sum)|cannot be a counter|cannot be a key|the default|no default|unknown (table|enum)|error can only|duplicate`)

func compiled(t *testing.T) *jsonschemas.Schema {
	t.Helper()
	doc, err := jsonschemas.UnmarshalJSON(strings.NewReader(JSONSchema()))
	if err != nil {
		t.Fatal(err)
	}
	c := jsonschemas.NewCompiler()
	if err := c.AddResource("statsgen.schema.json", doc); err != nil {
		t.Fatal(err)
	}
	return c.MustCompile("statsgen.schema.json")
}

func parsed(t *testing.T, text string) (doc any) {
	t.Helper()
	if err := yaml.Load([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestJSONSchemaAcceptsTheProjectsSchemas(t *testing.T) {
	for _, path := range []string{"engine.yaml", "../cmd/statsgen/starter.yaml", "../gen/internal/fixture/fixture.yaml"} {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := compiled(t).Validate(parsed(t, string(data))); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// eachEdit calls try once for every single edit of the tree at node, with the
// edit in place.
func eachEdit(path string, node any, values []any, try func(edit string)) {
	replace := func(path string, old any, set func(any)) {
		for _, v := range values {
			set(v)
			try(fmt.Sprintf("%s = %#v", path, v))
		}
		set(old)
		eachEdit(path, old, values, try)
	}
	switch node := node.(type) {
	case []any:
		for i, old := range node {
			replace(fmt.Sprintf("%s[%d]", path, i), old, func(v any) { node[i] = v })
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			old := node[key]
			delete(node, key)
			try("delete " + path + "." + key)
			replace(path+"."+key, old, func(v any) { node[key] = v })
		}
		for _, key := range []string{"extra", "description", "type", "unit", "bad key"} {
			if _, ok := node[key]; !ok {
				node[key] = "int"
				try("add " + path + "." + key)
				delete(node, key)
			}
		}
	}
}

func TestJSONSchemaAgreesWithTheCheckerOnEverySingleEdit(t *testing.T) {
	t.Parallel()
	values := []any{
		nil, 1, 2, []any{}, []any{"x"}, map[string]any{}, map[string]any{"name": "x"}, strings.Repeat("a", 65),
		"", "word", "two_words", "Word", "two words", "a__b", "9a", "func", "/abs", "c:/a.ts", "../x.ts", "x.md", "x.json", "x.lock",
		"[4]int", "[0]int", "[]int", "[][][][][]int", "int[]", "error", "ref(units)", "ref(", "ref()", "A.B.C", "A.",
		"public", "private", "none", "packed", "stable", "latest", "mean", "max", "sum", "gauge", "counter", "float", "bool",
	}
	editor := compiled(t)
	doc := parsed(t, everything)
	accepted, refused := 0, 0
	try := func(edit string) {
		text, err := json.Marshal(doc)
		if err != nil {
			t.Fatal(err)
		}
		r := &reader{problems: problems{path: "s.yaml"}, s: &model.Schema{}}
		r.schema(r.document(text))
		r.checkSymbols()
		form := slices.DeleteFunc(r.list, func(p problem) bool { return beyondJSONSchema.MatchString(p.message) })
		switch editorErr := editor.Validate(doc); {
		case editorErr != nil && r.count == 0:
			t.Errorf("%s: only the JSON Schema refuses it: %v", edit, editorErr)
		case editorErr == nil && len(form) > 0:
			t.Errorf("%s: only the checker refuses it: %s", edit, form[0].message)
		case editorErr == nil:
			accepted++
		default:
			refused++
		}
	}
	try("nothing")
	eachEdit("", doc, values, try)
	t.Logf("%d edits accepted, %d refused", accepted, refused)
	if accepted < 200 || refused < 200 {
		t.Errorf("too few edits of one kind: %d accepted, %d refused", accepted, refused)
	}
}
