package gen

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/leanovate/gopter"
	gens "github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
)

const historyVersions, historyRows = 6, 4

// numberType is the range of the whole numbers that a type holds on every system, and may hold on some.
type numberType struct {
	name        string
	signed      bool
	least, most uint // bits, without the sign
	float       bool
}

var numberTypes = []numberType{
	{"int8", true, 7, 7, false}, {"int16", true, 15, 15, false}, {"int32", true, 31, 31, false}, {"int", true, 31, 63, false}, {"int64", true, 63, 63, false},
	{"uint8", false, 8, 8, false}, {"uint16", false, 16, 16, false}, {"uint32", false, 32, 32, false}, {"uint", false, 32, 64, false}, {"uint64", false, 64, 64, false},
	{"float32", true, 24, 24, true}, {"float64", true, 53, 53, true},
}

func (from numberType) fits(to numberType) bool {
	return from.most <= to.least && (to.signed || !from.signed) && (to.float || !from.float)
}

// pastColumn is a column as the model knows it: by an id that outlasts its names.
type pastColumn struct {
	id, born  int
	name, was string
	wrappers  string
	leaf      string // empty for a number
	number    numberType
	key       bool
	initial   *sample
}

// sample is a value as JSON or YAML spells it, and as the test's programs print it.
type sample struct{ json, shown string }

// pastTable is one version of a table, and the rows of its snapshot, by column id.
type pastTable struct {
	name, was string
	columns   []pastColumn
	rows      [historyRows]map[int]sample
}

type history struct {
	draft
	stable   bool
	names    int
	removed  []pastColumn
	versions []pastTable
}

func (h *history) freshName() string {
	h.names++
	return fmt.Sprint("c", h.names)
}

func (h *history) newColumn() pastColumn {
	d := &h.draft
	c := pastColumn{name: h.freshName(), id: h.names, born: len(h.versions), number: pick(d, numberTypes...),
		wrappers: pick(d, "", "", "[]", "[2]", "[][2]", "[2][]"), leaf: pick(d, "", "", "", "", "", "bool", "string", "team", "ref")}
	if c.wrappers == "" && (c.leaf == "string" || c.leaf == "" && !c.number.float) && h.Intn(2) == 0 {
		c.key = true
	} else if c.leaf != "ref" && !strings.Contains(c.wrappers, "[]") && h.Intn(4) > 0 {
		c.initial = new(h.value(c, c.wrappers, false))
	}
	return c
}

func (h *history) value(c pastColumn, wrappers string, zero bool) sample {
	if wrappers != "" {
		size, inner, _ := strings.Cut(wrappers[1:], "]")
		n := 2
		if size == "" && zero {
			n = 0
		} else if size == "" {
			n = h.Intn(3)
		}
		var spelt, shown []string
		for range n {
			v := h.value(c, inner, zero)
			spelt, shown = append(spelt, v.json), append(shown, v.shown)
		}
		v := sample{"[" + strings.Join(spelt, ", ") + "]", strings.Join(shown, " ")}
		if size == "" {
			v.shown = "[" + v.shown + "]"
		}
		return v
	}
	n := h.Intn(4)
	if zero {
		n = 0
	}
	switch c.leaf {
	case "bool":
		return sample{fmt.Sprint(n%2 == 1), fmt.Sprint(n % 2)}
	case "string":
		text := strconv.Quote([]string{"", "json.Marshal", `"*/ Error`, "界"}[n])
		return sample{text, text}
	case "team":
		return sample{[]string{`"red"`, `"blue"`}[n%2], fmt.Sprint(n % 2)}
	case "ref":
		return sample{fmt.Sprint(int64(n) << 32), fmt.Sprint(int64(n) << 32)}
	}
	limit := new(big.Int).Lsh(big.NewInt(1), c.number.least)
	choices := []string{"0", new(big.Int).Sub(limit, big.NewInt(1)).String(), "1", "77"}
	if c.number.signed {
		choices[2] = "-" + limit.String()
	}
	if c.number.float {
		choices[3] = "-0.375"
	}
	return sample{choices[n], choices[n]}
}

// change makes changes that old snapshots must survive.
func (h *history) change(t *pastTable) {
	removing := h.Intn(3) == 0 // never beside an addition
	before := slices.Clone(t.columns)
	for i := range t.columns {
		c := &t.columns[i]
		switch h.Intn(7) {
		case 0:
			c.name, c.was = h.freshName(), c.name
			// The name of a removed column will do, if the two were in the table together.
			if j := slices.IndexFunc(h.removed, func(gone pastColumn) bool { return gone.born > c.born && c.born >= 0 }); j >= 0 {
				c.name = h.removed[j].name
				h.removed = slices.Delete(h.removed, j, j+1)
			}
		case 1:
			c.was = ""
		case 2, 3, 4:
			if to := pick(&h.draft, numberTypes...); c.number.fits(to) && (!c.key || !to.float) {
				c.number = to
			}
		case 5:
			c.key = c.key && h.Intn(2) == 0
		}
	}
	switch i := h.Intn(len(t.columns)); {
	case removing && len(t.columns) > 1:
		h.removed, t.columns = append(h.removed, before[i]), slices.Delete(t.columns, i, i+1)
	case len(h.removed) > 0 && h.Intn(3) == 0:
		back := h.removed[0]
		back.was, back.born = "", -1
		h.removed, t.columns = h.removed[1:], append(t.columns, back)
	default:
		t.columns = append(t.columns, h.newColumn(), h.newColumn())
	}
	if h.Intn(2) == 0 {
		h.Shuffle(len(t.columns), func(i, j int) { t.columns[i], t.columns[j] = t.columns[j], t.columns[i] })
	}
	if h.Intn(4) == 0 {
		t.name, t.was = h.freshName(), t.name
	}
}

// spoil makes one change that could lose or misread old values.
func (h *history) spoil(t *pastTable) {
	c := &t.columns[h.Intn(len(t.columns))]
	switch to := pick(&h.draft, numberTypes...); {
	case c.leaf == "" && to != c.number && !c.number.fits(to):
		c.number, c.initial, c.key = to, nil, false
	case h.Intn(3) == 0:
		c.name, c.was = "unannounced", ""
	case h.Intn(3) == 0:
		t.name, t.was = "unannounced", ""
	default:
		c.wrappers, c.initial, c.key = "[3]"+c.wrappers, nil, false
	}
}

func (h *history) schema(t pastTable) string {
	text := fmt.Sprintf("version: 1\noutput: {tables: &g {dir: out, package: rows}, enums: *g, typescript: out/s.ts}\nenums: [{name: team, values: [red, blue]}]\n"+
		"tables:\n- name: %s\n  was: %s\n  layout: %s\n  columns:\n", t.name, t.was, map[bool]string{false: "packed", true: "stable"}[h.stable])
	for _, c := range t.columns {
		leaf := strings.Replace(c.leaf, "ref", "ref("+t.name+")", 1)
		if leaf == "" {
			leaf = c.number.name
		}
		text += fmt.Sprintf("  - name: %s\n    was: %s\n    type: '%s'\n    key: %t\n", c.name, c.was, c.wrappers+leaf, c.key)
		if c.initial != nil {
			text += "    default: " + c.initial.json + "\n"
		}
	}
	return text
}

// next adds a version, with random rows. No key comes twice, and some are not set.
func (h *history) next() pastTable {
	t := pastTable{name: "herd", columns: []pastColumn{h.newColumn(), h.newColumn(), h.newColumn(), h.newColumn()}}
	if n := len(h.versions); n > 0 {
		t = h.versions[n-1]
		t.columns = slices.Clone(t.columns)
		h.change(&t)
	}
	for row := range t.rows {
		t.rows[row] = map[int]sample{}
		for _, c := range t.columns {
			v := h.value(c, c.wrappers, false)
			if !c.key || !slices.ContainsFunc(t.rows[:row], func(other map[int]sample) bool { return other[c.id] == v }) {
				t.rows[row][c.id] = v
			}
		}
	}
	h.versions = append(h.versions, t)
	return t
}

// expected is what version now should print for the snapshot of version then. Row 1 was removed.
func (h *history) expected(now, then pastTable) (line string) {
	for row, values := range then.rows {
		for _, c := range now.columns {
			v, stored := values[c.id]
			switch {
			case row == 1:
				continue
			case stored && c.key:
				v.shown += "*"
			case stored:
			case c.initial != nil:
				v = *c.initial
			default:
				v = h.value(c, c.wrappers, true)
			}
			line += " " + c.name + "=" + v.shown
		}
		line += ";"
	}
	return line
}

func (t pastTable) MarshalJSON() ([]byte, error) {
	var columns []string
	var rows [historyRows]map[string]json.RawMessage
	for row := range rows {
		rows[row] = map[string]json.RawMessage{}
	}
	for _, c := range t.columns {
		columns = append(columns, c.name)
		for row, values := range t.rows {
			if v, ok := values[c.id]; ok {
				rows[row][c.name] = json.RawMessage(v.json)
			}
		}
	}
	return json.Marshal(map[string]any{"Columns": columns, "Rows": rows})
}

var refusedWithAWayOut = regexp.MustCompile(`s\.yaml:\d+:\d+: .*(write was: |delete the lines of table)`)

// live generates each version in turn, and keeps its outputs in dir/vN.
func (h *history) live(t *testing.T, dir string) string {
	path := filepath.Join(dir, "s.yaml")
	for v := range historyVersions {
		table := h.next()
		if err := generate(t, path, h.schema(table)); err != nil {
			return fmt.Sprint(err, "\n", h.schema(table))
		}
		wantFresh(t, path)
		copyDir(t, filepath.Join(dir, "out"), filepath.Join(dir, fmt.Sprint("v", v)))

		table.columns = slices.Clone(table.columns)
		h.spoil(&table)
		if err := generate(t, path, h.schema(table)); !refusedWithAWayOut.MatchString(fmt.Sprint(err)) {
			return fmt.Sprint("a lossy change gave ", err, "\n", h.schema(table))
		}
	}
	if err := os.RemoveAll(filepath.Join(dir, "out")); err != nil {
		return err.Error()
	}
	return ""
}

func TestSnapshotsOutliveRandomHistoriesOfTheirSchema(t *testing.T) {
	t.Parallel()
	dir := newModule(t, "history")
	copyDir(t, "testdata/history", dir)
	var all [][]pastTable
	var want []string
	var imports, tables string
	properties := gopter.NewProperties(property.Parameters(t, 3))
	properties.Property("safe changes generate, and others are refused", prop.ForAll(func(seed int64) string {
		h, n := &history{draft: draft{Rand: rand.New(rand.NewSource(seed))}, stable: len(all)%2 == 1}, len(all)
		if failure := h.live(t, filepath.Join(dir, fmt.Sprint("h", n))); failure != "" {
			return failure
		}
		all, tables = append(all, h.versions), tables+"{"
		for v, now := range h.versions {
			imports += fmt.Sprintf("import h%dv%d \"example.com/history/h%[1]d/v%[2]d\"\n", n, v)
			tables += fmt.Sprintf("new(h%dv%d.%s),", n, v, strings.ToUpper(now.name[:1])+now.name[1:])
			for from, then := range h.versions[:v+1] {
				want = append(want, fmt.Sprintf("h%d v%d from v%d:%s", n, v, from, h.expected(now, then)))
			}
		}
		tables += "},"
		return ""
	}, gens.Int64().WithShrinker(gopter.NoShrinker)))
	if properties.TestingRun(t); t.Failed() {
		return
	}

	writeFile(t, filepath.Join(dir, "histories.json"), asJSON(t, all))
	writeFile(t, filepath.Join(dir, "tables.go"), "package main\n"+imports+"var tables = [][]table{"+tables+"}\n")
	compare := func(language, output string) {
		got := strings.Split(output, "\n")
		for i, line := range want {
			if i >= len(got) || got[i] != line {
				t.Fatalf("%s read\n%s\nwant\n%s", language, got[min(i, len(got)-1)], line)
			}
		}
	}
	compare("Go", command(t, dir, "go", "run", "-gcflags=example.com/...=-N -l", "."))
	tsc(t, dir, "es2020")
	compare("TypeScript", command(t, dir, "node", "main.js"))
}
