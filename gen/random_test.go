package gen

import (
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"math/rand"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"
)

// awkwardNames are keywords of both languages, names that the generated code
// uses itself, and names that become equal once converted.
var awkwardNames = strings.Fields(`type func range select class delete new void null true nil this default import
	constructor to_string object array array_like number math promise record undefined
	t e v s b row rows id i_d ids len add live payload handle free gens clear reserve remove items all plain wire
	pack count stat stats stat_count stat_a stat_info frame_stats stats_layout marshal_json read_byte format
	a a_1 a1 b_c a_b c a_batch a_handle a_names a_values x_test x_linux enums
	clone copy_row added from shadow apply_update sort_func remove_func marshal_binary append_stats describe_stats stat_description by_a set_a a_snapshot a_a index slot
	key entry utf8 utf_8 error uint8_array page pages page_key page_mask a_page a_store a_flag new_a a_at fill_a keep_a flag flags shape rare masks used`)

// draft is a random schema. A line's %s verbs are names, which may yet change.
type draft struct {
	*rand.Rand
	lines []draftLine
	types []*string // enums first
	enums int

	firstValue map[*string]*string // by enum
	tables     []*string           // named before the events, which refer to them
}

type draftLine struct {
	format string
	names  []*string // the first is the one that the line declares
}

func pick[T any](d *draft, choices ...T) T { return choices[d.Intn(len(choices))] }

func (d *draft) add(format string, names ...*string) {
	d.lines = append(d.lines, draftLine{format, names})
}

// declare adds a line with a new name, and sometimes a description.
func (d *draft) declare(format string, refs ...*string) *string {
	return d.declareAs(d.newName(), format, refs...)
}

func (d *draft) newName() *string {
	name := pick(d, awkwardNames...)
	return &name
}

func (d *draft) declareAs(name *string, format string, refs ...*string) *string {
	if d.Intn(3) == 0 {
		text, _ := json.Marshal(pick(d, awkwardTexts...))
		format = strings.Replace(format, "%s", "%s, description: "+strings.ReplaceAll(string(text), "%", "%%"), 1)
	}
	d.add(format, append([]*string{name}, refs...)...)
	return name
}

func (d *draft) fieldType() (wrappers string, name *string) {
	builtin := pick(d, "bool", "string", "float32", "float64", "int", "int8", "int64", "uint", "uint8", "uint16")
	name = &builtin
	if len(d.types) > 0 && d.Intn(2) == 0 {
		name = pick(d, d.types...)
	}
	return pick(d, "", "", "", "[]", "[3]", "[][2]", "[2][]"), name
}

func (d *draft) fields(earlier []*string, refs bool) {
	for range d.Intn(7) {
		wrappers, name := d.fieldType()
		switch kind := d.Intn(6); {
		case kind == 0:
			d.declare("    {name: %s, type: error},")
		case kind == 1 && refs && len(d.tables) > 0:
			d.declare(`    {name: %s, type: "`+wrappers+`ref(%s)"},`, pick(d, d.tables...))
		case kind == 2 && len(earlier) > 0:
			if name = pick(d, earlier...); *name != "error" { // which would be the built-in type
				d.declare(`    {name: %s, type: "`+wrappers+`%s"},`, name)
			}
		default:
			d.declare(`    {name: %s, type: "`+wrappers+`%s", optional: `+pick(d, "true", "false")+`},`, name)
		}
	}
	d.add("  ]},")
}

func (d *draft) columns() {
	for range 1 + d.Intn(7) {
		wrappers, name := d.fieldType()
		switch kind := d.Intn(8); {
		case kind == 0:
			d.declare(`    {name: %s, type: "`+wrappers+`ref(%s)"},`, pick(d, d.tables...))
		case kind == 1:
			d.declare(`    {name: %s, key: true, type: "` + pick(d, "", "[2]", "[2][2]") + pick(d, "int", "int8", "uint64", "string") + `"},`)
		case kind == 2:
			d.declare("    {name: %s, key: true, type: ref(%s)},", pick(d, d.tables...))
		case kind == 3:
			text, _ := json.Marshal(pick(d, awkwardTexts...))
			d.declare("    {name: %s, type: " + pick(d, "int8, default: -128", "uint64, default: 0xffffffffffffffff", "float32, default: 3.4e38",
				"bool, default: true", `"[2][1]float64", default: [[1], [-1e-300]]`, "string, default: "+strings.ReplaceAll(string(text), "%", "%%")) + "},")
		case kind == 4 && d.enums > 0:
			enum := d.types[d.Intn(d.enums)]
			d.declare("    {name: %s, type: %s, key: true},", enum)
			d.declare("    {name: %s, type: %s, default: %s},", enum, d.firstValue[enum])
		default:
			d.declare(`    {name: %s, type: "`+wrappers+`%s"},`, name)
		}
	}
	d.add("  ]},")
}

func (d *draft) entityColumns() {
	for range d.Intn(5) {
		wrappers, name := d.fieldType()
		if slices.Contains(d.types[d.enums:], name) {
			continue // a hand-written type
		}
		d.declare(`    {name: %s, type: "`+wrappers+`%s", private: `+pick(d, "true", "false", "false")+"},", name)
	}
	d.add("  ]},")
}

func (d *draft) pagedColumns() {
	for range 1 + d.Intn(5) {
		wrappers, name := d.fieldType()
		switch kind, rare := d.Intn(5), pick(d, "true", "false"); {
		case kind == 0:
			d.declare("    {name: %s, type: bool, rare: " + rare + "},")
		case kind == 1 && d.enums > 0:
			enum := d.types[d.Intn(d.enums)]
			d.declare("    {name: %s, type: %s, max: %s, rare: "+rare+"},", enum, d.firstValue[enum])
		case kind == 2:
			text, _ := json.Marshal(pick(d, awkwardTexts...))
			d.declare("    {name: %s, type: string, default: " + strings.ReplaceAll(string(text), "%", "%%") + "},")
		default:
			d.declare(`    {name: %s, type: "`+wrappers+`%s"},`, name)
		}
	}
	d.add("  ]},")
}

// section adds a list, which is empty one time in four.
func (d *draft) section(key string, item func()) {
	d.add(key + ": [")
	for range pick(d, 0, 1, 3, 6) {
		item()
	}
	d.add("  ]")
}

func newDraft(r *rand.Rand) *draft {
	d := &draft{Rand: r, firstValue: map[*string]*string{}}
	for range pick(d, 0, 1, 3, 6) {
		d.tables = append(d.tables, d.newName())
	}
	d.add("version: 1")
	d.add("output:")
	dirs := map[string]string{}
	for _, kind := range []string{"tables", "enums", "events", "stats"} {
		dirs[kind] = pick(d, "game", "other")
		d.add(fmt.Sprintf("  %s: {dir: %s, package: %[2]s}", kind, dirs[kind]))
	}
	d.add("  typescript: schema.ts")
	d.add("  docs: stats.md")
	d.section("enums", func() {
		d.types = append(d.types, d.declare("  {name: %s, "+pick(d, "", "", `prefix: "", `, "prefix: Stat, ", "prefix: A, ")+"values: ["))
		d.enums++
		d.firstValue[d.types[d.enums-1]] = d.declare("    {name: %s},")
		for range d.Intn(5) {
			d.declare("    {name: %s},")
		}
		d.add("  ]},")
	})
	d.section("types", func() {
		wrappers, name := d.fieldType()
		shape := pick(d, `"`+wrappers+`%s"`, `{X: "`+wrappers+`%s", new: int}`)
		d.types = append(d.types, d.declare("  {name: %s, "+pick(d, "go: Duration, import: time", "go: Point, import: image")+", ts: "+shape+"},", name))
	})
	var events []*string
	d.section("events", func() {
		name := d.declare("  {name: %s, batch: " + pick(d, "public", "private", "none") + ", plain: " + pick(d, "true", "false") + ", fields: [")
		// Otherwise a ref would make the two packages import each other.
		d.fields(events, dirs["events"] == dirs["tables"] || dirs["enums"] == dirs["tables"])
		events = append(events, name)
	})
	d.add("tables: [")
	for _, name := range d.tables {
		d.declareAs(name, "  {name: %s, layout: "+pick(d, "packed", "stable")+", payload: "+pick(d, "true", "false", "false")+", columns: [")
		d.columns()
	}
	for range pick(d, 0, 0, 1, 2) {
		d.declare("  {name: %s, entities: true, layout: " + pick(d, "packed", "stable") + `, columns: [{name: id, type: uint64, key: true}, {name: pos, type: "[3]float64"},`)
		d.entityColumns()
	}
	for range pick(d, 0, 0, 1, 2) {
		d.declare("  {name: %s, layout: paged, payload: " + pick(d, "true", "false") + ", columns: [")
		d.pagedColumns()
	}
	d.add("  ]")
	d.section("stats", func() {
		builtin := pick(d, "float", "int", "bool")
		d.declare("  {name: %s, type: float, " + pick(d, "kind: counter", "aggregate: sum", "overlay: true") + "},")
		d.declare("  {name: %s, type: %s},", pick(d, append([]*string{&builtin, &builtin}, d.types[:d.enums]...)...))
	})
	return d
}

func (d *draft) String() string {
	var b strings.Builder
	for _, l := range d.lines {
		names := make([]any, len(l.names))
		for i, n := range l.names {
			names[i] = *n
		}
		fmt.Fprintf(&b, l.format+"\n", names...)
	}
	return bareNull.ReplaceAllString(b.String(), `: "null"$1`)
}

var (
	bareNull  = regexp.MustCompile(`: null([,}])`)
	collision = regexp.MustCompile(`s\.yaml:(\d+):\d+: (?:duplicate|.* (?:would (?:both )?be |is a built-in type))`)
)

// settle renames what the checker says collides, until it accepts the draft. A
// collision that it misses then fails to compile.
func (d *draft) settle(t *testing.T, path string) error {
	for round := 0; ; round++ {
		err := generate(t, path, d.String())
		found := collision.FindAllStringSubmatch(fmt.Sprint(err), -1)
		if len(found) == 0 || round == 5 {
			return err
		}
		for _, m := range found {
			line, _ := strconv.Atoi(m[1])
			*d.lines[line-1].names[0] += "_r" + m[1]
		}
	}
}

func TestRandomValidSchemasCompile(t *testing.T) {
	t.Parallel()
	dir := newModule(t, "random")
	properties := gopter.NewProperties(property.Parameters(t, 30))
	drafts := gopter.Gen(func(p *gopter.GenParameters) *gopter.GenResult {
		return gopter.NewGenResult(newDraft(p.Rng), gopter.NoShrinker)
	})
	n := 0
	properties.Property("it generates, and is then fresh", prop.ForAll(func(d *draft) string {
		n++
		path := filepath.Join(dir, fmt.Sprint("s", n), "s.yaml")
		if err := d.settle(t, path); err != nil {
			return err.Error()
		}
		wantFresh(t, path)
		return ""
	}, drafts))
	properties.TestingRun(t)

	t.Run("under go vet", func(t *testing.T) {
		t.Parallel()
		command(t, dir, "go", "vet", "./...")
	})
	t.Run("under tsc", func(t *testing.T) {
		t.Parallel()
		tsc(t, dir, "es2020")
	})
}

func TestEnumsCompileFromAPackageOfAnyName(t *testing.T) {
	t.Parallel()
	dir := newModule(t, "names")
	checker := typeChecker{"example.com/names/", dir, token.NewFileSet(), importer.Default(), map[string]*types.Package{}}
	for _, folder := range strings.Fields("t row id last 2row init main any max clear string slices iter json errors v2 my-enums 3d e key x entry bits rand i0") {
		pkg := strings.NewReplacer("-", "_", "3", "x", "2r", "r", "main", "kinds").Replace(folder)
		mustGenerate(t, filepath.Join(dir, "with-"+folder, "s.yaml"), fmt.Sprintf(`version: 1
output: {enums: {dir: %s, package: %s}, tables: &g {dir: game, package: game}, events: *g, stats: *g}
enums: [{name: team, values: [red]}]
events: [{name: hit, fields: [&f {name: x, type: "[2]team"}, {name: err, type: error}]}]
tables: [{name: a, payload: true, columns: [*f]}, {name: b, layout: stable, columns: [*f, {name: s, type: "[]team"}, {name: k, type: team, key: true}]}]
stats: [{name: lead, type: team}]`, folder, pkg))
		if _, err := checker.Import("example.com/names/with-" + folder + "/game"); err != nil {
			t.Errorf("enums in %s: %v", folder, err)
		}
	}
}

func TestTablesWithTheirOwnEnumsNeedNotImportTheirImporter(t *testing.T) {
	t.Parallel()
	dir := newModule(t, "copies")
	writeFile(t, filepath.Join(dir, "main.go"), `package main

import "example.com/copies/rows"

func main() {
	var units rows.Units
	row := units.Add()
	print(units.Team()[row].String(), Team(units.Team()[row]) == TeamBlue, Hit{Victim: units.Handle(row)}.Victim != 0)
}
`)
	mustGenerate(t, filepath.Join(dir, "s.yaml"), `version: 1
output: {tables: {dir: rows, package: rows, enums: [team]}, enums: &m {dir: ., package: main}, events: *m}
enums: [{name: team, values: [red, blue]}]
events: [{name: hit, fields: [{name: victim, type: ref(units)}]}]
tables: [{name: units, columns: [{name: team, type: team, default: blue}]}]`)
	if got := command(t, dir, "go", "run", "."); got != "bluetruetrue" {
		t.Errorf("got %s", got)
	}
}
