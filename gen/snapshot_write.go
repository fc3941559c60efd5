package gen

import (
	"fmt"
	"strconv"

	"github.com/chunkstream/chunkstream/internal/model"
)

var uint32Type = &model.Type{Builtin: "uint32"}

// snapshotWriter emits MarshalBinary and AppendBinary. Their receivers are
// values, so that encoding/gob finds them on a table inside a struct.
func (g *tableGen) snapshotWriter() {
	var w writer
	writeList(&w, "t.gens", uint32Type)
	writeList(&w, "t.free", uint32Type)
	if !g.t.Stable {
		writeList(&w, "t.ids", uint32Type)
	}
	for _, c := range g.keys {
		w.line("out = section(rows)\nfor row, at := range t.%s.at {\nout[row] = 0\nif at != 0 {\nout[row] = 1\n}\n}", c.index())
	}
	for _, c := range g.columns {
		writeList(&w, "t."+c.field, c.Type)
	}
	// The room that a snapshot needs, but for what is inside strings and slices.
	slack, perRow := 32+3*8, 0
	for _, widths := range rowWidths(g.t) {
		slack, perRow = slack+8, perRow+widths[0]
	}

	g.decl("MarshalBinary returns a snapshot of the table, with its handles and keys.").
		Add(g.code(`func (t TABLE) MarshalBinary() ([]byte, error) {
			return t.AppendBinary(nil)
		}`, "TABLE", g.self()))
	g.decl("AppendBinary appends a snapshot to dst. It allocates only if dst has too little room, and fails only at 4 GiB.").
		Add(g.code(`func (t TABLE) AppendBinary(dst []byte) ([]byte, error) {
			le, start, rows := binary.LittleEndian, len(dst), len(t.FIRST)
			dst = slices.Grow(dst, SLACK+4*len(t.gens)+4*len(t.free)+PERROW*rows)
			// section makes room for size bytes, which the caller must fill, and pads them.
			section := func(size int) []byte {
				at, padded := len(dst), (size+7)&^7
				dst = slices.Grow(dst, padded)[:at+padded]
				clear(dst[at+size:])
				return dst[at : at+size]
			}
			out := section(32)
			copy(out, "MAGIC")
			for i, v := range [...]uint32{VERSION, 0, 0, LAYOUT, uint32(rows), uint32(len(t.gens)), uint32(len(t.free))} {
				le.PutUint32(out[4+4*i:], v)
			}
			LISTS
			clear(section((len(dst) - start) % 16))
			out = dst[start:]
			if uint64(len(out)) >= 1<<32 {
				return nil, errors.New("NAME: a snapshot must be smaller than 4 GiB")
			}
			le.PutUint32(out[8:], t.snapshotSum(out[16:]))
			le.PutUint32(out[12:], uint32(len(out)))
			return dst, nil
		}`, "TABLE", g.self(), "NAME", string(g.t.Name), "FIRST", g.columns[0].field, "LISTS", w.text(),
			"SLACK", strconv.Itoa(slack), "PERROW", strconv.Itoa(perRow),
			"MAGIC", snapshotMagic, "VERSION", snapshotVersion, "LAYOUT", snapshotLayout(g.t)))
}

// writeList emits the sections of list, a slice whose elements are of type t.
func writeList(w *writer, list string, t *model.Type) {
	widths, items := sectionWidths(t), "len("+list+")"
	if t.Elem == nil && len(widths) == 1 { // the common case, with an index in place of a cursor
		w.line("out = section(%d * %s)\nfor i, v := range %s {", widths[0], items, list)
		w.line("%s\n}", put(t, nth("out", widths[0])))
		return
	}
	// Each section is one more walk over the list, which goes deeper than the last.
	open, end := "for _, v := range "+list+" {\n", "\n}"
	for level, width := range widths {
		for ; t != nil && t.Len > 0; t = t.Elem {
			open, end = open+"for _, v := range &v {\n", end+"\n}"
		}
		w.line("out = section(%d * %s)", width, items)
		switch {
		case level < len(widths)-1:
			items = "n" + strconv.Itoa(level)
			w.line("{\n%s := 0", items)
			defer w.line("}")
			w.line("%sle.PutUint32(out, uint32(len(v)))\nout, %s = out[4:], %[2]s+len(v)%s", open, items, end)
			if t = t.Elem; t != nil {
				open, end = open+"for _, v := range v {\n", end+"\n}"
			}
		case t == nil: // the bytes of strings
			w.line("%sout = out[copy(out, v):]%s", open, end)
		default:
			w.line("%s%s\nout = out[%d:]%s", open, put(t, first("out", t)), scalarOf(t).width, end)
		}
	}
}

// nth is the place of scalar i in a section: a byte, or a slice of several.
func nth(section string, width int) string {
	if width == 1 {
		return section + "[i]"
	}
	return fmt.Sprintf("%s[%d*i : %[2]d*i+%[2]d]", section, width)
}

// first is the place of a scalar of type t at the start of a section.
func first(section string, t *model.Type) string {
	if scalarOf(t).width == 1 {
		return section + "[0]"
	}
	return section
}

// put stores v, a scalar of type t, in the place out.
func put(t *model.Type, out string) string {
	bits := 8 * scalarOf(t).width
	switch t.Builtin {
	case "bool":
		return fmt.Sprintf("%s = 0\nif v {\n%[1]s = 1\n}", out)
	case "float32", "float64":
		return fmt.Sprintf("le.PutUint%d(%s, math.Float%[1]dbits(v))", bits, out)
	case "uint16", "uint32", "uint64":
		return fmt.Sprintf("le.PutUint%d(%s, v)", bits, out)
	case "uint8":
		return out + " = v"
	}
	if bits == 8 {
		return out + " = byte(v)"
	}
	return fmt.Sprintf("le.PutUint%d(%s, uint%[1]d(v))", bits, out)
}

// snapshotSum emits XXH32 with a seed of 0, for a length that is a multiple of 16.
// A CRC, which JavaScript must compute by table, would cost a reader many times as much.
func (g *tableGen) snapshotSum() {
	g.decl("snapshotSum is the XXH32 hash of data, whose length is a positive multiple of 16.").
		Add(g.code(`func (*TABLE) snapshotSum(data []byte) uint32 {
			const p1, p2, p3 = 0x9e3779b1, 0x85ebca77, 0xc2b2ae3d
			le, size := binary.LittleEndian, uint32(len(data))
			var a, b, c, d uint32 = 0x24234428, p2, 0, 0x61c8864f
			for ; len(data) >= 16; data = data[16:] {
				a = bits.RotateLeft32(a+le.Uint32(data)*p2, 13) * p1
				b = bits.RotateLeft32(b+le.Uint32(data[4:])*p2, 13) * p1
				c = bits.RotateLeft32(c+le.Uint32(data[8:])*p2, 13) * p1
				d = bits.RotateLeft32(d+le.Uint32(data[12:])*p2, 13) * p1
			}
			h := bits.RotateLeft32(a, 1) + bits.RotateLeft32(b, 7) + bits.RotateLeft32(c, 12) + bits.RotateLeft32(d, 18) + size
			h = (h ^ h>>15) * p2
			h = (h ^ h>>13) * p3
			return h ^ h>>16
		}`, "TABLE", g.self()))
}
