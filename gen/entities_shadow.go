package gen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

// shadow emits the copy of a table that package entities compares it with. That package
// finds these methods through an interface of its own, so generated code imports nothing.
// Code that users have generated must keep working there: add methods, and change none.
func (g *tableGen) shadow() {
	var fields, resize, swap, compare, take, appendColumns, copyTo writer
	sent := sentColumns(g.t)
	for i, c := range savedColumns(g.t) {
		name := g.fieldOf(c)
		fields.line("%s []%s", name, g.spell(c.Type))
		resize.line("clear(s.%s[keep:])\ns.%[1]s = append(s.%[1]s[:keep], make([]%s, rows-keep)...)", name, g.spell(c.Type))
		swap.line("s.%s[a], s.%[1]s[b] = s.%[1]s[b], s.%[1]s[a]", name)
		if i == 0 {
			continue // package entities matches and writes the IDs itself
		}
		bit := "1<<63"
		if at := slices.Index(sent, c); at >= 0 {
			bit = "1<<" + strconv.Itoa(at)
			appendColumns.line("if columns&(%s) != 0 {", bit)
			appendValue(&appendColumns, "s."+name+"[row]", c.Type)
			appendColumns.line("}")
		}
		compare.line("{\nnow, was := s.table.%s[:len(changed)], s.%[1]s[:len(changed)]", name)
		compare.line("for i := range changed {\nif %s {\nchanged[i] |= %s\n}\n}\n}", g.differs("now[i]", "was[i]", c.Type), bit)
		take.line("if columns&(%s) != 0 {", bit)
		copyValue(&take, "s."+name+"[row]", "s.table."+name+"[row]", c.Type)
		take.line("}")
		copyValue(&copyTo, "to."+name+"[at]", "s."+name+"[row]", c.Type)
	}
	live := "true"
	if g.t.Stable {
		live = "s.table.Live(row)"
	}
	name := g.t.Name.Private() + "Shadow"
	g.method("Shadow", "Shadow is for package entities, which keeps in it a copy of the columns to find changes by. A game has no use for it.").
		Add(g.code("() any {\nreturn &SHADOW{table: t}\n}", "SHADOW", name))
	g.decl(name + " holds the columns as they were last seen. In a set of columns, each that is sent has a bit, from pos on, and the private ones share bit 63.").
		Add(g.code(`type SHADOW struct {
			table *TABLE
			FIELDS
		}

		// Describe returns the table's name, the layout of its updates, and the number of columns that are sent.
		func (s *SHADOW) Describe() (name string, layout uint32, sent int) {
			return "NAME", LAYOUT, SENT
		}

		// Keys returns the first two columns of the copy.
		func (s *SHADOW) Keys() ([]uint64, [][3]float64) {
			return s.colID, s.colPos
		}

		// Live reports whether a row of the table's columns is in use.
		func (s *SHADOW) Live(row int) bool {
			return LIVE
		}

		// Resize cuts the copy, or fills it up with zeros.
		func (s *SHADOW) Resize(rows int) {
			keep := min(rows, len(s.colID))
			RESIZE
		}

		// Swap exchanges two rows of the copy.
		func (s *SHADOW) Swap(a, b int) {
			SWAP
		}

		// Compare adds to each row's set the columns in which the table differs from the copy.
		func (s *SHADOW) Compare(changed []uint64) {
			COMPARE
		}

		// Take copies columns of a row from the table.
		func (s *SHADOW) Take(row int, columns uint64) {
			TAKE
		}

		// AppendColumns appends columns of a row of the copy, as an update holds them.
		func (s *SHADOW) AppendColumns(dst []byte, row int, columns uint64) []byte {
			le := binary.LittleEndian
			APPEND
			return dst
		}

		// CopyTo writes a row of the copy, but for its id, to row at of another table.
		func (s *SHADOW) CopyTo(to *TABLE, at, row int) {
			COPY
		}`, "SHADOW", name, "TABLE", g.self(), "NAME", string(g.t.Name), "LAYOUT", updateLayout(g.t), "SENT", strconv.Itoa(len(sent)),
			"LIVE", live, "FIELDS", fields.text(), "RESIZE", resize.text(), "SWAP", swap.text(), "COMPARE", compare.text(),
			"TAKE", take.text(), "APPEND", appendColumns.text(), "COPY", copyTo.text()))
}

// differs is true if a and b, of type t, are not the same. Floats are compared by
// their bits, or a NaN would be news in every tick.
func (g *tableGen) differs(a, b string, t *model.Type) string {
	const unrolled = 4 // the longest array of floats that needs no loop
	float := strings.HasPrefix(t.Leaf().Builtin, "float")
	switch {
	case !float && !t.HasSlice():
		return a + " != " + b
	case t.Elem == nil:
		return fmt.Sprintf("math.Float%dbits(%s) != math.Float%[1]dbits(%[3]s)", 8*scalarOf(t).width, a, b)
	case t.Len > 0 && t.Len <= unrolled:
		var each []string
		for i := range t.Len {
			each = append(each, g.differs(fmt.Sprintf("%s[%d]", a, i), fmt.Sprintf("%s[%d]", b, i), t.Elem))
		}
		return strings.Join(each, " ||\n")
	case !float && !t.Elem.HasSlice():
		return fmt.Sprintf("!slices.Equal(%s, %s)", a, b)
	}
	return fmt.Sprintf("!slices.EqualFunc(%s[:], %s[:], func(a, b %s) bool {\ndiffers := %s\nreturn !differs\n})", a, b, g.spell(t.Elem), g.differs("a", "b", t.Elem))
}

// copyValue sets dst to src, of type t, with storage of its own for each slice.
func copyValue(w *writer, dst, src string, t *model.Type) {
	w.line("%s = %s", dst, src)
	cloneValue(w, dst, t, 0)
}

// appendValue appends v, of type t, to dst.
func appendValue(w *writer, v string, t *model.Type) {
	if t.Elem != nil && t.Len == 0 || t.Builtin == "string" {
		w.line("dst = binary.AppendUvarint(dst, uint64(len(%s)))", v)
	}
	switch bits := 8 * scalarOf(t).width; {
	case t.Len > 0:
		w.line("for _, v := range &%s {", v)
		appendValue(w, "v", t.Elem)
		w.line("}")
	case t.Elem != nil:
		w.line("for _, v := range %s {", v)
		appendValue(w, "v", t.Elem)
		w.line("}")
	case t.Builtin == "string":
		w.line("dst = append(dst, %s...)", v)
	case t.Builtin == "bool":
		w.line("dst = append(dst, 0)\nif %s {\ndst[len(dst)-1] = 1\n}", v)
	case strings.HasPrefix(t.Builtin, "float"):
		w.line("dst = le.AppendUint%d(dst, math.Float%[1]dbits(%s))", bits, v)
	case bits == 8:
		w.line("dst = append(dst, byte(%s))", v)
	default:
		w.line("dst = le.AppendUint%d(dst, uint%[1]d(%s))", bits, v)
	}
}
