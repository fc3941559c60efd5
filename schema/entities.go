package schema

import (
	"github.com/chunkstream/chunkstream/internal/model"
)

// maxSentColumns leaves two bits of the word in which an update lists a row's changes.
const maxSentColumns = 62

// checkEntities holds a table to what package entities needs. pos is the place of its entities key.
func (r *reader) checkEntities(t *model.Table, pos model.Position) {
	switch {
	case t.Paged:
		r.add(pos, "a paged table cannot hold entities; use layout packed or stable")
		return
	case t.Payload:
		r.add(pos, "a table of entities cannot have a payload, which could not be saved or sent; use columns")
	}
	first := []struct {
		name model.Name
		typ  string
		key  bool
		line string
	}{
		{"id", "uint64", true, "{ name: id, type: uint64, key: true }"},
		{"pos", "[3]float64", false, `{ name: pos, type: "[3]float64" }`},
	}
	const start = "a table of entities starts with the columns %s and %s"
	if len(t.Columns) == 1 {
		r.add(pos, start+"; add the second", first[0].line, first[1].line)
	}
	sent := 0
	for i, c := range t.Columns {
		switch {
		case c.Type == nil || c.Name == "":
		case i < len(first):
			if want := first[i]; c.Name != want.name || c.Type.String() != want.typ || c.Key != want.key || c.Private {
				r.add(c.At, start+"; put %q here, in just that form", first[0].line, first[1].line, want.name)
				return
			}
		case c.Key:
			r.add(c.At, "id is the only key of a table of entities, since rows that are not loaded could not be checked; remove key: true from %q", c.Name)
		case c.Type.Leaf().Extern != nil:
			r.add(c.At, "column %q has a hand-written type, which could not be saved or sent; use built-in types and enums", c.Name)
		}
		if !c.Private {
			sent++
		}
	}
	if sent > maxSentColumns {
		r.add(pos, "table %q sends %d columns, and the limit is %d; make some private, or join some in an array", t.Name, sent, maxSentColumns)
	}
}
