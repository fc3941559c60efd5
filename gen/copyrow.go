package gen

import (
	"fmt"

	"github.com/chunkstream/chunkstream/internal/model"
)

// copyRow emits CopyRow. Every key is checked before Add, so a failure changes nothing.
func (g *tableGen) copyRow() {
	var check, write writer
	for _, c := range g.columns {
		if c.Field != nil && c.Key {
			check.line("if other, taken := t.By%s(from.%s[row]); taken && from.%s.at[row] != 0 {", c.method, c.field, c.index())
			check.line("return -1, fmt.Errorf(\"%s: row %%d already has the %s %s\", other, from.%s[row])\n}", g.t.Name, c.Name, keyVerb(c), c.field)
			write.line("if from.%s.at[row] != 0 {\nt.%[1]s.put(from.%s[row], added)\n}", c.index(), c.field)
		}
		write.line("t.%s[added] = from.%[1]s[row]", c.field)
		if c.Field != nil {
			cloneValue(&write, "t."+c.field+"[added]", c.Type, 0)
		}
	}
	g.optional("CopyRow", "CopyRow adds a copy of a row of from, which may be t, with its keys. It fails, and changes nothing, if there is no such row or one of its keys is taken."+
		" Slices are copied too; a reference, a payload or a hand-written type is copied by assignment.",
		`(from *TABLE, row int) (added int, err error) {
			if from.Handle(row) == 0 {
				return -1, fmt.Errorf("NAME: there is no row %d", row)
			}
			CHECK added = t.Add()
			WRITE
			return added, nil
		}`, "TABLE", g.self(), "NAME", string(g.t.Name), "CHECK", check.String(), "WRITE", write.text())
}

// cloneValue gives each slice in v, a variable of type t, storage of its own.
func cloneValue(w *writer, v string, t *model.Type, depth int) {
	if !t.HasSlice() {
		return
	}
	if t.Len == 0 {
		w.line("%s = slices.Clone(%[1]s)", v)
	}
	if t.Elem.HasSlice() {
		w.line("for i%d := range %s {", depth, v)
		cloneValue(w, fmt.Sprintf("%s[i%d]", v, depth), t.Elem, depth+1)
		w.line("}")
	}
}
