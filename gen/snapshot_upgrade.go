package gen

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

// A reader takes a snapshot of an earlier layout by turning its sections into
// those of the present one. So each language has one decoder for a table,
// however many layouts it has had. This file plans that, for both.

// sectionSource says where a section of the present layout comes from.
type sectionSource struct {
	old      int         // a section of the earlier layout, or -1 if it has none
	from, to *model.Type // set if that section's numbers must be widened

	// With no old section, each row gets these bytes, or else so many zeros.
	pattern []byte
	zeros   int
}

// upgradePlan returns a source for each section of t.
func upgradePlan(t *model.Table, old *model.Layout) []sectionSource {
	next := 2 // the generations and the free list
	if !t.Stable {
		next++ // the ids
	}
	var plan []sectionSource
	for i := range next {
		plan = append(plan, sectionSource{old: i})
	}
	keySection, firstSection := map[int]int{}, map[int]int{} // by old column
	for i, c := range old.Columns {
		if c.Key {
			keySection[i] = next
			next++
		}
	}
	for i, c := range old.Columns {
		firstSection[i] = next
		next += len(sectionWidths(c.Type))
	}

	for _, c := range t.Columns {
		if i := old.Find(c.Name); c.Key && i >= 0 {
			plan = append(plan, sectionSource{old: keySection[i]})
		} else if c.Key {
			plan = append(plan, sectionSource{old: -1, zeros: 1})
		}
	}
	for _, c := range t.Columns {
		i := old.Find(c.Name)
		if i < 0 {
			plan = append(plan, defaultSections(c)...)
			continue
		}
		for level := range sectionWidths(c.Type) {
			plan = append(plan, sectionSource{old: firstSection[i] + level})
		}
		if from, to := old.Columns[i].Type.Leaf(), c.Type.Leaf(); scalarOf(from) != scalarOf(to) {
			plan[len(plan)-1].from, plan[len(plan)-1].to = from, to
		}
	}
	return plan
}

// defaultSections returns the sources of a column that an earlier layout lacks.
func defaultSections(c *model.Field) []sectionSource {
	widths := sectionWidths(c.Type)
	sources := make([]sectionSource, len(widths))
	for i := range sources {
		sources[i].old = -1
	}
	if c.Default == nil {
		sources[0].zeros = widths[0] // so any later section is empty
	} else {
		encodeDefault(sources, c.Type, c.Default)
	}
	return sources
}

// encodeDefault appends v, which the schema has checked, to the patterns of its sections.
func encodeDefault(to []sectionSource, t *model.Type, v *model.Value) {
	var number uint64
	width := scalarOf(t).width
	switch {
	case t.Elem != nil:
		for _, elem := range v.Elems {
			encodeDefault(to, t.Elem, elem)
		}
		return
	case t.Enum != nil:
		number = uint64(t.Enum.Number(v.Text))
	case t.Builtin == "string":
		number, width = uint64(len(v.Text)), 4
		to[1].pattern = append(to[1].pattern, v.Text...)
	case t.Builtin == "bool":
		if v.Text == "true" {
			number = 1
		}
	case t.Builtin == "float32":
		f, _ := strconv.ParseFloat(v.Text, 32)
		number = uint64(math.Float32bits(float32(f) + 0)) // as in Go source, -0 is 0
	case t.Builtin == "float64":
		f, _ := strconv.ParseFloat(v.Text, 64)
		number = math.Float64bits(f + 0)
	default:
		i, _ := new(big.Int).SetString(v.Text, 10)
		number = i.And(i, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	}
	to[0].pattern = append(to[0].pattern, binary.LittleEndian.AppendUint64(nil, number)[:width]...)
}

// mostRows returns how many rows may be given a plan's new sections, or 0 for any
// number. It keeps their size within 2 GiB, which an int holds on every system.
func mostRows(plan []sectionSource) int {
	perRow := 0
	for _, s := range plan {
		perRow += s.zeros + len(s.pattern)
	}
	if perRow == 0 {
		return 0
	}
	return max(1, math.MaxInt32/perRow)
}

// upgrades returns the Go source that brings the sections of each earlier layout up to date.
func (g *tableGen) upgrades() string {
	if len(g.t.Earlier) == 0 {
		return ""
	}
	var w writer
	for _, l := range g.t.Earlier {
		plan := upgradePlan(g.t, l)
		w.line("case %s:", spellHash(l))
		if most := mostRows(plan); most > 0 {
			w.line("rows := int(le.Uint32(data[20:]))\nif rows > %d {", most)
			w.line("return nil, errors.New(\"%s: the columns that the snapshot lacks would take over 2 GiB\")\n}", g.t.Name)
		}
		var sections []string
		for _, s := range plan {
			sections = append(sections, goSection(s))
		}
		w.line("sections = [][]byte{\n%s,\n}", strings.Join(sections, ",\n"))
	}
	widen := ""
	if bytes.Contains(w.Bytes(), []byte("\nwiden(")) {
		widen = goWiden
	}
	return widen + "// An earlier layout's sections become those of the present one.\nswitch le.Uint32(data[16:]) {\n" + w.String() + "}\n"
}

const goWiden = `widen := func(in []byte, from, to int, convert func(in, out []byte)) []byte {
	out := make([]byte, len(in)/from*to)
	for i := range len(in) / from {
		convert(in[i*from:], out[i*to:])
	}
	return out
}
`

func goSection(s sectionSource) string {
	switch {
	case s.from != nil:
		return fmt.Sprintf("widen(sections[%d], %d, %d, func(in, out []byte) {\nv := %s(%s)\n%s\n})", s.old, scalarOf(s.from).width, scalarOf(s.to).width,
			s.to.Builtin, storedNumber(s.from, first("in", s.from)), put(s.to, first("out", s.to)))
	case s.old >= 0:
		return fmt.Sprintf("sections[%d]", s.old)
	case len(s.pattern) > 0:
		return fmt.Sprintf("bytes.Repeat([]byte{%s}, rows)", spellBytes(s.pattern))
	case s.zeros > 0:
		return fmt.Sprintf("make([]byte, %d*rows)", s.zeros)
	}
	return "nil"
}

// storedNumber is an expression for the number of type t in the place in. t can be widened, so it is not of 64 bits.
func storedNumber(t *model.Type, in string) string {
	if width := scalarOf(t).width; width > 1 {
		in = fmt.Sprintf("le.Uint%d(%s)", 8*width, in)
	}
	switch {
	case t.Builtin == "float32":
		return "math.Float32frombits(" + in + ")"
	case strings.HasPrefix(t.Builtin, "int"):
		return t.Builtin + "(" + in + ")"
	}
	return in
}

// spellBytes writes numbers, so that a default's text never stands in generated source.
func spellBytes(data []byte) string {
	numbers := make([]string, len(data))
	for i, b := range data {
		numbers[i] = strconv.Itoa(int(b))
	}
	return strings.Join(numbers, ", ")
}
