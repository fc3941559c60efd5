package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/dave/jennifer/jen"
)

// snapshotReader emits UnmarshalBinary. It measures every section against the
// data before it allocates, so what it allocates is a small multiple of that.
func (g *tableGen) snapshotReader() {
	r := listReader{g: g}
	r.list("u.gens", uint32Type, "len(sections[0])/4")
	r.list("u.free", uint32Type, "len(sections[1])/4")
	if !g.t.Stable {
		r.list("u.ids", uint32Type, "rows")
	}
	flags := r.section
	r.section += len(g.keys)
	for _, c := range g.columns {
		r.list("u."+c.field, c.Type, "rows")
	}

	check := checkPackedHandles
	if g.t.Stable {
		check = checkStableHandles
	}
	var keys writer
	for i, c := range g.keys {
		keys.line("%s", fill(`u.INDEX.at = make([]uint32, rows)
			for row, set := range sections[FLAGS] {
				if set != 0 && u.SETTER(row, u.COLUMN[row]) != nil {
					return errors.New("NAME: the snapshot is damaged: KEY is repeated, or is in a free row")
				}
			}`, "INDEX", c.index(), "FLAGS", fmt.Sprint(flags+i), "SETTER", "Set"+c.method, "COLUMN", c.field,
			"NAME", string(g.t.Name), "KEY", "a key in column "+string(c.Name)))
	}
	g.method("UnmarshalBinary", "UnmarshalBinary replaces the table with a snapshot's rows, handles and keys. It reads every layout that the schema's lock records. It refuses a damaged snapshot, and one of another table or a later schema, and then leaves the table as it was. It keeps no reference to data.").
		Add(g.code(`(data []byte) error {
			sections, err := t.snapshotSections(data)
			if err != nil {
				return err
			}
			le := binary.LittleEndian
			rows := int(le.Uint32(data[20:]))
			var u TABLE
			LISTS
			if !u.snapshotHandles(rows) {
				return errors.New("NAME: the snapshot is damaged: its handles do not match its rows")
			}
			REST
			*t = u
			return nil
		}`, "TABLE", g.self(), "NAME", string(g.t.Name), "LISTS", r.text(), "REST", strings.TrimSpace(g.zeroFreeRows()+keys.text())))
	g.snapshotSections()
	g.method("snapshotHandles", "snapshotHandles reports whether the generations and the free list that were read fit the rows.").
		Params(jen.Id("rows").Int()).Bool().Block(g.code(check))
}

const checkPackedHandles = `// Each id is listed once: as free with an even generation, or in a row with an odd one.
	// Filling in the rows by id shows a repeat, except of a list's first.
	t.rows = make([]uint32, len(t.gens))
	for odd, ids := range [][]uint32{t.free, t.ids} {
		for i, id := range ids {
			if uint(id) >= uint(len(t.gens)) || t.gens[id]&1 != uint32(odd) || t.rows[id] != 0 || i > 0 && id == ids[0] {
				return false
			}
			t.rows[id] = uint32(i)
		}
	}
	return len(t.gens) == len(t.free)+rows`

const checkStableHandles = `// The free list names once each row with an even generation. Past the rows, all are even.
	if rows > len(t.gens) {
		return false
	}
	listed := make([]bool, len(t.gens))
	for _, row := range t.free {
		if uint(row) >= uint(rows) || listed[row] {
			return false
		}
		listed[row] = true
	}
	for row, gen := range t.gens {
		if (gen&1 == 0) != (listed[row] || row >= rows) {
			return false
		}
	}
	return true`

// zeroFreeRows keeps Add's promise of a zeroed row, whatever the writer left there.
func (g *tableGen) zeroFreeRows() string {
	if !g.t.Stable {
		return ""
	}
	var w writer
	w.line("for _, row := range u.free {")
	for _, c := range g.columns {
		w.line("clear(u.%s[row : row+1])", c.field)
	}
	w.line("}")
	return w.String()
}

func (g *tableGen) snapshotSections() {
	var layouts writer
	for _, l := range append(slices.Clone(g.t.Earlier), g.t.Layout()) {
		layouts.line("case %s:\nlists = [][]uint64{{4}, {4}, %s}", spellHash(l), spellWidths(layoutWidths(l), "{", "}"))
	}
	g.method("snapshotSections", "snapshotSections checks a snapshot's header and sizes, and cuts it into the sections of the present layout.").
		Add(g.code(`(data []byte) (sections [][]byte, err error) {
			le := binary.LittleEndian
			switch {
			case !bytes.HasPrefix(data, []byte("MAGIC")):
				return nil, errors.New("NAME: the data is not a table's snapshot")
			case len(data) < 32:
				return nil, errors.New("NAME: the snapshot is cut short")
			case le.Uint32(data[4:]) != VERSION:
				return nil, fmt.Errorf("NAME: the snapshot has format %d, and this code reads format VERSION; update statsgen", le.Uint32(data[4:]))
			case uint64(le.Uint32(data[12:])) != uint64(len(data)):
				return nil, fmt.Errorf("NAME: the snapshot should have %d bytes, but has %d", le.Uint32(data[12:]), len(data))
			case len(data)%16 != 0 || le.Uint32(data[8:]) != t.snapshotSum(data[16:]):
				return nil, errors.New("NAME: the snapshot is damaged: its checksum is wrong")
			}
			// A list has a width in bytes for each of its sections. All but its last hold
			// lengths, whose sum is the number of items in the next.
			var lists [][]uint64
			switch layout := le.Uint32(data[16:]); layout {
			LAYOUTS
			default:
				return nil, fmt.Errorf("NAME: UNKNOWN %08x", layout)
			}
			rest := data[32:]
			for list, widths := range lists {
				items := uint64(le.Uint32(data[20:]))
				if list < 2 { // the generations and the free list have counts of their own
					items = uint64(le.Uint32(data[24+4*list:]))
				}
				for level, width := range widths {
					if items > uint64(len(rest))/width {
						return nil, errors.New("NAME: the snapshot is damaged: a column runs past its end")
					}
					in := rest[:items*width]
					sections, rest = append(sections, in), rest[(len(in)+7)&^7:]
					for items = 0; level < len(widths)-1 && len(in) > 0; in = in[4:] {
						items += uint64(le.Uint32(in))
					}
				}
			}
			if len(rest) >= 16 {
				return nil, errors.New("NAME: the snapshot is damaged: it goes on after its last column")
			}
			UPGRADES return sections, nil
		}`, "NAME", string(g.t.Name), "LAYOUTS", layouts.text(), "UPGRADES", g.upgrades(),
			"MAGIC", snapshotMagic, "VERSION", snapshotVersion, "UNKNOWN", unknownLayout))
}

// listReader emits the code that decodes one list after another.
type listReader struct {
	writer
	g       *tableGen
	section int // the next list's first
}

// list decodes dst, a slice of length elements of type t.
func (r *listReader) list(dst string, t *model.Type, length string) {
	widths := sectionWidths(t)
	r.line("%s = make([]%s, %s)\n{\nlist := %[1]s", dst, r.g.spell(t), length)
	for level := range widths {
		r.line("in%d := sections[%d]", level, r.section+level)
	}
	r.section += len(widths)
	if r.line("for i := range list {"); t.Elem == nil && len(widths) == 1 { // the common case, with an index in place of a cursor
		r.scalar("list[i]", t, nth("in0", widths[0]))
	} else {
		r.line("v := &list[i]")
		r.value(t, 0)
	}
	r.line("}\n}")
}

// value decodes *v, of type t, from the sections from level on.
func (r *listReader) value(t *model.Type, level int) {
	in := fmt.Sprint("in", level)
	switch {
	case t.Len > 0:
		r.line("for i := range v {\nv := &v[i]")
		r.value(t.Elem, level)
		r.line("}")
	case t.Elem != nil:
		r.line("if n := le.Uint32(%s); n > 0 {\n*v = make(%s, n)\n}\n%[1]s = %[1]s[4:]", in, r.g.spell(t))
		r.line("for i := range *v {\nv := &(*v)[i]")
		r.value(t.Elem, level+1)
		r.line("}")
	case t.Builtin == "string":
		r.line("n := le.Uint32(%s)\n*v, %[1]s, in%[2]d = string(in%[2]d[:n]), %[1]s[4:], in%[2]d[n:]", in, level+1)
	default:
		r.scalar("*v", t, first(in, t))
		r.line("%s = %[1]s[%d:]", in, scalarOf(t).width)
	}
}

// scalar sets dst, of type t, from the place in.
func (r *listReader) scalar(dst string, t *model.Type, in string) {
	bits := 8 * scalarOf(t).width
	stored := fmt.Sprintf("le.Uint%d(%s)", bits, in)
	if bits == 8 {
		stored = in
	}
	switch t.Builtin {
	case "bool":
		r.line("%s = %s != 0", dst, stored)
	case "float32", "float64":
		r.line("%s = math.Float%dfrombits(%s)", dst, bits, stored)
	case "uint8", "uint16", "uint32", "uint64":
		r.line("%s = %s", dst, stored)
	case "int", "uint":
		r.line("if %s = %s(%s); uint64(%[1]s) != %[3]s {", dst, t.Builtin, stored)
		r.line("return errors.New(\"%s: the snapshot holds a number too large for this system's %s\")\n}", r.g.t.Name, t.Builtin)
	default:
		r.line("%s = %s(%s)", dst, r.g.spell(t), stored)
	}
}
