package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/internal/model"
)

// head is a start on four lines, so a body begins on line 5.
const head = `version: 1
output:
  { tables: &g { dir: game, package: game }, enums: *g, events: *g,
    stats: *g }
`

// load reads text as s.yaml in a new folder, beside other files given as name,
// content. The folder is cut from the error.
func load(t testing.TB, text string, others ...string) (*model.Schema, string) {
	t.Helper()
	dir := t.TempDir()
	files := append([]string{"s.yaml", text}, others...)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Load(filepath.Join(dir, "s.yaml"))
	if err != nil {
		return nil, strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), "")
	}
	return model.Open((*model.Sealed)(s)), ""
}

func wantOneError(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || strings.Contains(got, "\n") {
		t.Errorf("got:\n%s\nwant one line with:\n%s", got, want)
	}
}

func TestEachFaultGetsOneMessageWithItsPlace(t *testing.T) {
	column := func(c string) string { return "tables:\n- name: a\n  columns:\n  - " + c }
	for _, c := range []struct{ body, want string }{
		{column("{name: x, type: flaot32}"), `s.yaml:8:21: unknown type "flaot32"; did you mean "float32"?`},
		{column("{name: x, type: Float32}"), `did you mean "float32"?`},
		{column("{name: x, type: double}"), `did you mean "float64"?`},
		{column("{name: x, type: \"int32[]\"}"), `did you mean "[]int32"?`},
		{column("{name: x, type: quaternion}"), `unknown type "quaternion"; use one of: bool, string,`},
		{column("{name: x, type: [int32]}"), `a type cannot be a list`},
		{column("name: x\n    type: [3]int32"), `put quotes around a type that starts with [`},
		{column("{name: x, type: []int32}"), `put quotes around a type that starts with [`},
		{column(`{name: x, type: "[0]int32"}`), `bad array type`},
		{column(`{name: x, type: "[3int32"}`), `bad array type`},
		{column(`{name: x, type: "[300][300]int32"}`), `1 to 65536 elements`},
		{column(`{name: x, type: "[][][][][]int"}`), `nests more than 4`},
		{column("{name: x, type: error}"), `error can only be`},
		{column("{name: x}"), `s.yaml:8:5: a column needs "type"`},
		{column("{name: x, tpye: int}"), `s.yaml:8:15: unknown key "tpye"; did you mean "type"?`},
		{column("{name: x, Type: int}"), `unknown key "Type"; did you mean "type"?`},
		{column("{name: x, type: int, type: bool}"), `s.yaml:8:26: duplicate key "type"; the first is on line 8`},
		{column("{name: x, type: int, description: first, then the rest}"), `put quotes around text that holds a comma`},
		{column("{name: x, type: int, description: !important}"), `YAML tag`},
		{column(`{name: x, type: int, description: "a\0b"}`), `control character U+0000`},
		{column("name: x\n    type: int\n    description: note: this"), `put quotes around text that holds a colon`},
		{column("name: x\n    type: int\n    description: `x` is it"), `starts with a symbol`},
		{column("{name: maxHP, type: int}"), `name "maxHP" is not snake_case; did you mean "max_hp"?`},
		{column("{name: 3d, type: int}"), `start with a letter`},
		{column("{name: größe, type: int}"), `use only a-z`},
		{column("{name: " + strings.Repeat("a", 65) + ", type: int}"), `longer than 64`},
		{column("{name: len, type: int}"), `column "len" would be Len in Go, which the generated code needs itself`},
		{column("{name: x, type: int}\n  - {name: x, type: int}"), `s.yaml:9:12: duplicate column "x"; the first is on line 8`},
		{column("{name: a_1, type: int}\n  - {name: a1, type: int}"), `column "a1" and column "a_1" on line 8 would both be A1 in Go`},
		{column("x"), `a column must be a mapping with the keys name, type, description, key, default, private, was, rare, max; found "x"`},
		{column("{name: x, type: ref(b)}"), `s.yaml:8:21: unknown table "b"; use one of: a`},
		{column("{name: x, type: ref a}"), `bad reference "ref a"; write it like ref(mobs)`},
		{"events: [{name: e, fields: [{name: x, type: ref(a)}]}]", `unknown table "a"; the schema declares none`},
		{column("{name: x, type: float32, key: true}"), `a column of type float32 cannot be a key`},
		{column(`{name: x, type: "[2][]int", key: true}`), `cannot be a key`},
		{column("{name: x, type: int, key: true, default: 1}"), `a key has no default`},
		{column("{name: x, type: int, key: true}\n  - {name: by_x, type: int}"), `would both be ByX in Go`},
		{column("{name: x, type: uint8, default: 256}"), `s.yaml:8:37: the default must be a whole number from 0 to 255, not "256"`},
		{column("{name: x, type: int8, default: 1.5}"), `a whole number from -128 to 127`},
		{column("{name: x, type: int, default: 3000000000}"), `from -2147483648 to 2147483647`},
		{column("{name: x, type: float32, default: 1e39}"), `a finite float32`},
		{column("{name: x, type: float64, default: NaN}"), `a finite float64`},
		{column("{name: x, type: bool, default: yes}"), `the default must be true or false`},
		{column("{name: x, type: string, default: [a]}"), `the default must be text, not a list`},
		{column(`{name: x, type: "[3]int", default: [1, 2]}`), `the default must be a list of 3 values`},
		{column(`{name: x, type: "[]int", default: [1]}`), `a column of type []int takes no default`},
		{column("{name: x, type: ref(a), default: 1}"), `takes no default`},
		{"enums: [{name: e, values: [red]}]\n" + column("{name: x, type: e, default: rad}"), `did you mean "red"?`},
		{"tables: [{name: a, columns: []}]", `columns is empty`},
		{"tables: [{name: a, layout: Stable, columns: [{name: x, type: int}]}]", `did you mean "stable"?`},
		{"tables: [{name: a, payload: yes, columns: [{name: x, type: int}]}]", `payload must be true or false`},
		{"tables: {a: 1}", `tables must be a list`},
		{"Stats: []", `unknown key "Stats"; did you mean "stats"?`},
		{"stats: [{name: a, type: float32}]", `unknown stat type "float32"; did you mean "float"?`},
		{"stats: [{name: a, type: int, aggregate: avg}]", `did you mean "mean"?`},
		{"stats: [{name: a, type: bool, aggregate: mean}]", `has no mean`},
		{"stats: [{name: a, type: bool, aggregate: sum}]", `has no sum`},
		{"stats: [{name: a, type: bool, kind: counter}]", `cannot be a counter`},
		{"stats: [{name: a, type: int, kind: counter, aggregate: sum}]", `a counter is already a total`},
		{"stats: [{name: a, type: int, kind: countr}]", `unknown kind "countr"; did you mean "counter"?`},
		{"events: [{name: loop, fields: [{name: x, type: loop}]}]", `unknown type "loop"`},
		{"events: [{name: hit}]\ntables: [{name: a, columns: [{name: x, type: hit}]}]", `unknown type "hit"`},
		{"types: [{name: a, go: A}]", `a type needs "ts" or "ts_import"`},
		{"types: [{name: a, go: A, ts: int, ts_import: ./a.js}]", `not both`},
		{"types: [{name: a, go: A, ts_import: 'a\"; b'}]", `not a TypeScript module`},
		{"stats: [{name: a, type: int, from: World.Len()}]", `from must name a struct`},
		{"stats: [{name: count, type: int}]", `would be StatCount in Go`},
		{"stats: [{name: pack, type: int}]", `would be Pack in Go`},
		{"stats: [{name:a, type: int}]", `put a plain space after the colon`},
		{"enums: [{name: string, values: [a]}]", `"string" is a built-in type`},
		{"enums: [{name: a, values: [x, null]}]", `write "null" with the quotes`},
		{"enums: [{name: a, values: [x, x]}]", `duplicate enum value "x"`},
		{"enums: [{name: a, prefix: low, values: [x]}]", `prefix "low" must be`},
		{"enums:\n- {name: a, prefix: '', values: [x]}\n- {name: b, prefix: '', values: [x]}", `on line 6 would both be X in Go`},
		{"enums: [{name: hit_batch, values: [x]}]\nevents: [{name: hit}]", `would both be HitBatch in Go`},
		{"types: [{name: a, go: time.Time, ts: string}]", `its package goes in "import"`},
		{"types: [{name: a, go: A, import: a b, ts: string}]", `not a Go import path`},
		{"types: [{name: loop, go: A, ts: loop}]", `unknown type "loop"`},
		{"---\nstats: []", `a second YAML document`},
		{"<<<<<<< HEAD\nstats: []\n=======", `resolve the merge conflict`},
		{"stats:\n\t- name: a", `indent with spaces`},
		{"stats: *none", `s.yaml:5:8: not valid YAML: unknown anchor`},
	} {
		_, got := load(t, head+c.body+"\n")
		wantOneError(t, got, c.want)
	}
}

func TestFaultsOfPagedTablesAndEntitiesGiveTheWayOut(t *testing.T) {
	const enums = "enums: [{name: team, values: [red, blue, green]}, {name: mood, local: true, values: [calm]}]\n"
	paged := func(c string) string { return enums + "tables:\n- {name: a, layout: paged, columns: [" + c + "]}\n" }
	const id, pos = "{name: id, type: uint64, key: true}, ", `{name: pos, type: "[3]float64"}, `
	entities := func(c string) string { return "tables:\n- {name: a, entities: true, columns: [" + c + "]}" }
	many := func(column string) (all string) {
		for i := range 65 {
			all += "{name: c" + strings.Repeat("x", i%9) + strings.Repeat("y", i/9) + column
		}
		return all
	}
	for _, c := range []struct{ body, want string }{
		{paged("{name: x, type: int, key: true}"), `s.yaml:7:64: a paged table finds its rows by coordinate`},
		{paged("{name: x, type: int, rare: true}"), `only a bool, or an enum of up to 16 values, can be rare`},
		{paged("{name: x, type: bool, default: true}"), `name the column for the opposite`},
		{paged("{name: x, type: team, max: bleu}"), `unknown value for max "bleu"; did you mean "blue"?`},
		{paged("{name: x, type: team, max: blue, default: green}"), `the default comes after the column's max`},
		{paged("{name: x, type: int, max: 5}"), `only a column of an enum takes a max`},
		{paged("{name: x, type: ref(a)}"), `table "a" is paged, so it has no handles`},
		{paged("{name: x, type: int}, {name: fill_x, type: bool}"), `would both be FillX in Go`},
		{paged(many(", type: bool, rare: true}, ")), `take 65 bits, and the limit is 64`},
		{paged("{name: x, type: mood}") + "- {name: b, columns: [{name: x, type: mood}]}", `s.yaml:8:39: enum "mood" is local`},
		{paged("{name: x, type: mood}") + "stats: [{name: x, type: mood}]", `enum "mood" is local`},
		{enums, `no table is paged`},
		{"tables: [{name: a, columns: [{name: x, type: bool, rare: true}]}]", `give the table layout: paged`},
		{"tables: [{name: a, columns: [{name: x, type: bool, private: true}]}]", `give the table entities: true`},
		{entities(pos + id), `put "id" here`},
		{entities(id), `add the second`},
		{entities(id + `{name: pos, type: "[3]float32"}`), `put "pos" here`},
		{entities(id + `{name: pos, type: "[3]float64", private: true}`), `put "pos" here`},
		{entities(id + pos + "{name: x, type: int, key: true}"), `remove key: true from "x"`},
		{entities(id + pos + "{name: apply_update, type: int}"), `would be ApplyUpdate in Go`},
		{entities(id + pos + many(", type: int}, ")), `sends 67 columns, and the limit is 62`},
		{"types: [{name: d, go: D, ts: int}]\n" + entities(id+pos+"{name: x, type: d}"), `has a hand-written type`},
		{"tables: [{name: a, entities: true, payload: true, columns: [" + id + pos + "]}]", `cannot have a payload`},
		{"tables: [{name: a, entities: true, layout: paged, columns: [" + pos + "]}]", `use layout packed or stable`},
	} {
		_, got := load(t, head+c.body+"\n")
		wantOneError(t, got, c.want)
	}
}

func TestFaultsInTheOutputsAreNamed(t *testing.T) {
	const (
		mod     = "module example.com/m\n"
		useEnum = "\nenums: [{name: e, values: [a]}]\nstats: [{name: s, type: e}]"
		useRef  = "\nenums: [{name: e, values: [a]}]\ntables: [{name: a, columns: [{name: x, type: e}]}]\nevents: [{name: hit, fields: [{name: x, type: ref(a)}]}]"
	)
	for _, c := range []struct {
		output, want string
		files        []string
	}{
		{"{}\nstats: [{name: a, type: int}]", "output needs a line like stats:", nil},
		{"{tables: {dir: a, package: a, enums: [taem]}, enums: {dir: b, package: b}}\nenums: [{name: team, values: [a]}]", `unknown enum "taem"; did you mean "team"?`, nil},
		{"{tables: {dir: a, package: a, enums: [e]}, enums: {dir: b, package: b}}\nenums: [{name: e, values: [a]}]\n" +
			"tables: [{name: e_a, columns: [{name: x, type: e}]}]", "would both be EA in Go", nil},
		{"{typescript: /srv/a.ts}", "must be relative", nil},
		{`{typescript: 'C:\a.ts'}`, "must be relative", nil},
		{"{typescript: web}", "ends in .ts", nil},
		{"{lock: s.yaml}", "ends in .lock", nil},
		{"{stats: {dir: a, package: func}}", "cannot name a Go package", nil},
		{"{enums: {dir: a, package: a}, stats: {dir: ./a/, package: b}}", "shares its folder", nil},
		{"{stats: {dir: a, package: a}}", `package "b" of b.go`, []string{"a/b.go", "package b", "a/a_test.go", "package a_test", "a/a.go", "//go:build ignore\n\npackage main"}},
		{"{enums: {dir: a, package: a}, stats: {dir: b, package: b}}" + useEnum, "go mod init", []string{"go.mod", ""}},
		{"{enums: {dir: ., package: main}, stats: {dir: b, package: b}}" + useEnum, "main cannot be imported", []string{"go.mod", mod}},
		{"{tables: &a {dir: ., package: main}, enums: *a, events: {dir: b, package: b}}" + useRef, "move output.tables", []string{"go.mod", mod}},
		{"{tables: &a {dir: a, package: a}, enums: *a, events: {dir: b, package: b}}" + useRef, "go mod init", []string{"go.mod", ""}},
		{"{tables: {dir: a, package: a}, enums: &b {dir: b, package: b}, events: *b}" + useRef, "would import each other", []string{"go.mod", mod}},
		{"{tables: {dir: a, package: a}, events: {dir: b, package: b}}\ntypes: [{name: v, go: V, ts: int}]\n" +
			"tables: [{name: a, columns: &f [{name: x, type: v}]}]\nevents: [{name: e, fields: *f}]", `add "import"`, nil},
	} {
		_, got := load(t, "version: 1\noutput: "+c.output, c.files...)
		wantOneError(t, got, c.want)
	}
}

func TestAllFaultsComeAtOnceInFileOrder(t *testing.T) {
	_, got := load(t, head+`stats:
- {name: Fps, type: float}
- {name: b, type: flaot}
enums:
- {name: e, values: []}
`)
	want := `s.yaml:6:10: name "Fps" is not snake_case; did you mean "fps"?
s.yaml:7:19: unknown stat type "flaot"; did you mean "float"?
s.yaml:9:21: values is empty; add at least one`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestNewerVersionIsRefusedWithoutGuessing(t *testing.T) {
	_, got := load(t, "version: 2\noutput: {}\nstats: [{name: a, type: complex}]")
	wantOneError(t, got, "update statsgen")
}

func TestWordsThatYAMLWouldConvertStayNames(t *testing.T) {
	s, err := load(t, head+"enums: [{name: no, values: [y, n, on, off, true, 'null', {name: null_2, description: 1e3}]}]")
	if err != "" {
		t.Fatal(err)
	}
	var got []string
	for _, v := range s.Enums[0].Values {
		got = append(got, string(v.Name)+v.Description)
	}
	if want := "y n on off true null null_21e3"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDefaultsAreReadAsYAMLMeansThem(t *testing.T) {
	for _, c := range [][3]string{
		{"int", "010", "10"}, {"uint8", "0xFF", "255"}, {"int16", "-0o17", "-15"}, {"uint32", "+1_000", "1000"},
		{"uint64", "18446744073709551615", "18446744073709551615"}, {"float32", ".1", "0.1"}, {"float64", "1e3", "1000"},
		{"bool", "True", "true"}, {"string", `" a "`, " a "}, {"string", "007", "007"},
	} {
		s, err := load(t, head+fmt.Sprintf("tables: [{name: a, columns: [{name: x, type: %s, default: %s}]}]", c[0], c[1]))
		if err != "" || s.Tables[0].Columns[0].Default.Text != c[2] {
			t.Errorf("%s %s: want %q, got another value or the error %q", c[0], c[1], c[2], err)
		}
	}
}

func TestMergeKeysFillInWhatIsNotGiven(t *testing.T) {
	s, err := load(t, head+"stats:\n- &a {name: a, type: int, unit: ms}\n- {name: b, <<: *a, type: float}")
	if err != "" {
		t.Fatal(err)
	}
	if b := s.Stats[1]; b.Name != "b" || b.Unit != "ms" || b.Type.String() != "float" {
		t.Errorf("got %+v", b)
	}
}

func TestHugeOrDeeplyAliasedSchemasAreRefused(t *testing.T) {
	t.Parallel()
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 25; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	var values strings.Builder
	for i := range maxEnumValues + 1 {
		fmt.Fprintf(&values, "v%d, ", i)
	}
	for _, c := range []struct{ body, want string }{
		{bomb, "with its aliases written out"},
		{"stats: &a [*a]", "refer to itself"},
		{"stats: [&a {<<: *a}]", "refer to itself"},
		{"stats: [&a " + strings.Repeat("x", 500_000) + strings.Repeat(", *a", 1000) + "]", "with its aliases written out"},
		{"stats: " + strings.Repeat("[", 400_000), "depth"},
		{"# " + strings.Repeat("x", maxFileBytes), "larger than the limit of 1 MiB"},
		{"stats: [" + strings.Repeat("x, ", maxItems+1) + "]", "the limit is 4096"},
		{"enums: [{name: e, values: [" + values.String() + "]}]", "the limit is 256"},
	} {
		_, got := load(t, head+c.body)
		wantOneError(t, got, c.want)
	}
}

func TestLongListOfFaultsIsCutShort(t *testing.T) {
	_, got := load(t, head+"stats:\n"+strings.Repeat("- {name: A, type: int}\n", 3000))
	if lines := strings.Split(got, "\n"); len(lines) != maxProblems+1 || !strings.Contains(lines[maxProblems], "too many errors") {
		t.Errorf("got %d lines, ending in %q", len(lines), lines[len(lines)-1])
	}
}

func TestUnreadablePathIsNamed(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "none.yaml")} {
		if _, err := Load(path); err == nil || !strings.HasPrefix(err.Error(), path+": ") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestEngineKeepsItsPublishedIndexes(t *testing.T) {
	loaded, err := Load("engine.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s := model.Open((*model.Sealed)(loaded))
	for i, want := range strings.Fields(`frame_time_ms camera_x camera_y camera_z camera_yaw camera_pitch loaded_chunks
		atlas_total atlas_used wasm_memory_bytes pending_chunks streaming_state loaded_this_tick unloaded_this_tick
		chunk_budget cached_chunks camera_chunk_x camera_chunk_y camera_chunk_z`) {
		if got := s.Stats[i].Name; string(got) != want {
			t.Errorf("stat %d is %s, want %s", i, got, want)
		}
	}
	for i, want := range []model.Name{"idle", "loading", "stalled"} {
		if got := s.Stats[11].Type.Enum.Values[i].Name; got != want {
			t.Errorf("streaming_state %d is %s, want %s", i, got, want)
		}
	}
}

func FuzzEveryFaultHasAPlace(f *testing.F) {
	f.Add(everything)
	f.Add(head + "stats: [&a {<<: [*a], ? [x]: y}]")
	f.Fuzz(func(t *testing.T, text string) {
		r := &reader{problems: problems{path: "s.yaml"}, s: &model.Schema{}}
		if root := r.document([]byte(text)); root != nil {
			r.schema(root)
			r.checkSymbols()
		} else if r.err() == nil {
			t.Error("no schema and no error")
		}
		for _, p := range r.list {
			if strings.Contains(p.message, "\n") {
				t.Errorf("a message of several lines: %q", p.message)
			}
		}
	})
}
