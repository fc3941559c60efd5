package gen

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

// applyUpdate emits ApplyUpdate. It reads an update twice: once to check all of it,
// which allocates nothing for the values, and then to change the table.
func (g *tableGen) applyUpdate() {
	private := g.t.Name.Private()
	pairs := []string{
		"NAME", string(g.t.Name), "RECEIVED", private + "Received", "READER", private + "UpdateReader",
		"MAGIC", updateMagic, "VERSION", updateVersion, "LAYOUT", updateLayout(g.t), "TABLE", g.self(),
	}
	g.method("ApplyUpdate", "ApplyUpdate applies what one call of a server's Viewer.AppendUpdate wrote. Give it each of a viewer's updates once, in order; the first replaces all rows. It refuses an update that is cut, malformed, out of order or of another table, and then leaves the table as it was. It keeps no reference to data.").
		Add(g.code(`(data []byte) error {
			le := binary.LittleEndian
			switch {
			case !bytes.HasPrefix(data, []byte("MAGIC")):
				return errors.New("NAME: the data is not an update of entities")
			case len(data) < 18:
				return errors.New("NAME: the update is cut short")
			case data[3] != VERSION:
				return fmt.Errorf("NAME: the update has format %d, and this code reads format VERSION; update statsgen", data[3])
			case le.Uint32(data[4:]) != LAYOUT:
				return errors.New("NAME: the update is of another table, or of this one with other columns; generate both sides from one schema")
			case uint64(le.Uint32(data[8:])) != uint64(len(data)):
				return fmt.Errorf("NAME: the update should have %d bytes, but has %d", le.Uint32(data[8:]), len(data))
			}
			number, first := le.Uint32(data[12:]), data[16] == 1
			if !first && (t.received.ids == nil || number != t.received.number+1) {
				return errors.New("NAME: the update does not follow the last one that was applied; open a new viewer")
			}
			r := READER{in: data[17:], bad: data[16] > 1}
			r.usual = r.columns()
			if !r.valid(t, first) {
				return errors.New("NAME: the update is malformed")
			}
			if first {
				t.Clear()
				t.received.ids = map[uint64]uint64{}
			}
			t.received.number = number
			r.apply(t)
			return nil
		}`, pairs...))
	g.decl(private + "Received is what ApplyUpdate keeps between updates.").Add(g.code(`type RECEIVED struct {
		ids map[uint64]uint64 // by slot, the short number that updates call a row by; nil before the first update
		number uint32 // of the last update
	}`, pairs...))
}

// updateReader emits the type that walks an update's entries.
func (g *tableGen) updateReader() {
	var skip, read writer
	sent := sentColumns(g.t)
	for i, c := range sent {
		skip.line("if columns&(1<<%d) != 0 {", i)
		skipValue(&skip, c.Type)
		skip.line("}")
		read.line("if columns&(1<<%d) != 0 {\nv := &t.%s[row]", i, g.fieldOf(c))
		g.readValue(&read, c.Type)
		read.line("}")
	}
	name := g.t.Name.Private() + "UpdateReader"
	g.decl(name + " reads the entries of an update. Past the end it gives zeros, and sets bad.").Add(g.code(`type READER struct {
		in []byte
		usual uint64 // the columns of an entry that names none
		bad bool
	}

	// entry reads the start of an entry. Its kind is 0 or 1 for a change, 2 for a new row and 3 for a removal.
	func (r *READER) entry() (kind, slot, id, columns uint64) {
		head := r.varint()
		kind, slot = head&3, head>>2
		r.bad = r.bad || head >= 1<<32
		switch kind {
		case 0:
			columns = r.usual
		case 1:
			columns = r.columns()
		case 2:
			id, columns = r.number(8), 1<<SENT-1
		}
		return kind, slot, id, columns
	}

	// valid reports whether the entries are whole, and each fits the rows that those before it leave.
	func (r READER) valid(t *TABLE, first bool) bool {
		ids, present := map[uint64]uint64{}, map[uint64]bool{} // what the entries so far have changed
		for len(r.in) > 0 && !r.bad {
			kind, slot, id, columns := r.entry()
			r.skip(columns)
			held, changed := ids[slot]
			if !changed && !first {
				held = t.received.ids[slot]
			}
			if (held == 0) != (kind == 2) {
				return false
			}
			switch kind {
			case 2:
				taken, changed := present[id]
				if !changed && !first {
					_, taken = t.ByID(id)
				}
				if taken || id == 0 {
					return false
				}
				ids[slot], present[id] = id, true
			case 3:
				ids[slot], present[held] = 0, false
			}
		}
		return !r.bad
	}

	// apply carries out entries that are valid. It passes over a row that the client has removed itself.
	func (r *READER) apply(t *TABLE) {
		for len(r.in) > 0 {
			kind, slot, id, columns := r.entry()
			if kind == 2 {
				_ = t.SetID(t.Add(), id) // valid has found it free
				t.received.ids[slot] = id
			}
			row, ok := t.ByID(t.received.ids[slot])
			switch {
			case kind == 3:
				t.Remove(row)
				delete(t.received.ids, slot)
			case ok:
				r.read(t, row, columns)
			default:
				r.skip(columns)
			}
		}
	}

	func (r *READER) skip(columns uint64) {
		SKIP
	}

	func (r *READER) read(t *TABLE, row int, columns uint64) {
		READ
	}

	func (r *READER) take(size int) []byte {
		if size > len(r.in) {
			r.in, r.bad = nil, true
			return nil
		}
		taken := r.in[:size]
		r.in = r.in[size:]
		return taken
	}

	func (r *READER) number(size int) uint64 {
		var b [8]byte
		copy(b[:], r.take(size))
		return binary.LittleEndian.Uint64(b[:])
	}

	func (r *READER) varint() uint64 {
		v, size := binary.Uvarint(r.in)
		if size <= 0 {
			r.in, r.bad = nil, true
			return 0
		}
		r.in = r.in[size:]
		return v
	}

	func (r *READER) columns() uint64 {
		columns := r.varint()
		r.bad = r.bad || columns>>SENT != 0
		return columns
	}

	// count reads the length of a list whose items take at least so many bytes each.
	func (r *READER) count(least int) int {
		n := r.varint()
		if n > uint64(len(r.in)/least) {
			r.in, r.bad = nil, true
			return 0
		}
		return int(n)
	}`, "READER", name, "TABLE", g.self(), "SENT", strconv.Itoa(len(sent)), "SKIP", skip.text(), "READ", read.text()))
}

// skipValue passes over a value of type t, and checks what reading it would rely on.
func skipValue(w *writer, t *model.Type) {
	switch {
	case needsNoCheck(t):
		w.line("r.take(%d)", leastSize(t))
	case t.Builtin == "string":
		w.line("r.take(r.count(1))")
	case t.Elem == nil:
		w.line("if v := r.number(8); uint64(%s(v)) != v {\nr.bad = true // too large for this system\n}", t.Builtin)
	case t.Len > 0:
		w.line("for range %d {", t.Len)
		skipValue(w, t.Elem)
		w.line("}")
	default:
		w.line("for range r.count(%d) {", leastSize(t.Elem))
		skipValue(w, t.Elem)
		w.line("}")
	}
}

// needsNoCheck reports whether t has a fixed size, and any bytes of that size are a value of it.
func needsNoCheck(t *model.Type) bool {
	leaf := t.Leaf().Builtin
	return !t.HasSlice() && leaf != "string" && leaf != "int" && leaf != "uint"
}

// readValue reads *v, of type t.
func (g *tableGen) readValue(w *writer, t *model.Type) {
	width := scalarOf(t).width
	number := fmt.Sprintf("r.number(%d)", width)
	switch {
	case t.Len > 0:
		w.line("for i := range v {\nv := &v[i]")
		g.readValue(w, t.Elem)
		w.line("}")
	case t.Elem != nil:
		w.line("*v = nil\nif n := r.count(%d); n > 0 {\n*v = make(%s, n)\n}", leastSize(t.Elem), g.spell(t))
		w.line("for i := range *v {\nv := &(*v)[i]")
		g.readValue(w, t.Elem)
		w.line("}")
	case t.Builtin == "string":
		w.line("*v = string(r.take(r.count(1)))")
	case t.Builtin == "bool":
		w.line("*v = %s != 0", number)
	case strings.HasPrefix(t.Builtin, "float"):
		w.line("*v = math.Float%dfrombits(uint%[1]d(%s))", 8*width, number)
	default:
		w.line("*v = %s(%s)", g.spell(t), number)
	}
}
