package schema

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/chunkstream/chunkstream/internal/model"
)

// history holds the tables to the layouts in the lock, so that a snapshot of
// each layout still reads, and reads as what it was. A column is known by its
// name, which only was can change.
type history struct {
	*reader
	layouts []*model.Layout // each table's are in the order of use, so its last is the latest
	lock    string
}

// checkHistory gives each table its layouts. The schema must be free of other faults.
func (r *reader) checkHistory(layouts []*model.Layout) {
	h := &history{r, layouts, filepath.Base(r.s.Output.Lock)}
	before := r.count
	for _, t := range r.s.Tables {
		h.renameTable(t)
	}
	if r.count > before {
		return
	}
	// A removed table keeps its layouts, for the day that it comes back.
	r.s.RemovedLayouts = slices.DeleteFunc(slices.Clone(layouts), func(l *model.Layout) bool {
		return slices.ContainsFunc(r.s.Tables, func(t *model.Table) bool { return t.Name == l.Table.Now })
	})
	for _, t := range r.s.Tables {
		if own := h.of(t.Name); len(own) > 0 {
			h.checkTable(t, own)
		} else {
			h.checkNewTable(t)
		}
	}
}

func (h *history) of(table model.Name) []*model.Layout {
	return slices.DeleteFunc(slices.Clone(h.layouts), func(l *model.Layout) bool { return l.Table.Now != table })
}

// refuse reports a change, with the way to keep old snapshots and the way to give them up.
func (h *history) refuse(pos model.Position, table model.Name, format string, args ...any) {
	h.add(pos, "%s; or, to give up its old snapshots, delete the lines of table %q from %s", fmt.Sprintf(format, args...), table, h.lock)
}

// checkNewTable refuses what looks like a rename with no was, or with a wrong one.
func (h *history) checkNewTable(t *model.Table) {
	for _, l := range slices.Backward(h.s.RemovedLayouts) {
		shared := 0
		for _, c := range t.Columns {
			if l.Find(c.Name) >= 0 {
				shared++
			}
		}
		if t.Storable() && 2*shared > len(l.Columns) {
			h.refuse(t.At, l.Table.Now, "table %q is new, and has the columns of table %q, which is gone; if it is renamed, write was: %[2]s", t.Name, string(l.Table.Now))
			return
		}
	}
}

func (h *history) checkTable(t *model.Table, layouts []*model.Layout) {
	before := h.count
	switch {
	case !t.Storable():
		h.refuse(t.At, t.Name, "table %q had snapshots, but a paged table, or one with a payload or a hand-written type, has none; put that in a new table", t.Name)
	case slices.ContainsFunc(layouts, func(l *model.Layout) bool { return l.Stable != t.Stable }):
		h.refuse(t.At, t.Name, "table %q changed between packed and stable, which keep their rows differently; change it back, and copy the rows to a new table", t.Name)
	default:
		for _, c := range t.Columns {
			h.renameColumn(layouts, c)
		}
	}
	if h.count > before {
		return
	}
	for _, c := range t.Columns {
		h.checkColumn(t, c, layouts)
	}
	h.checkReplacements(t, layouts[len(layouts)-1])
	if h.count == before {
		h.keep(t, layouts)
	}
}

// checkColumn reports the latest layout whose values a column could not take.
func (h *history) checkColumn(t *model.Table, c *model.Field, layouts []*model.Layout) {
	for _, l := range slices.Backward(layouts) {
		i := l.Find(c.Name)
		if i < 0 {
			continue
		}
		switch old, ref := l.Columns[i], c.Type.Leaf().Ref; {
		case old.Ref != "" && ref != "" && old.Ref != ref:
			h.refuse(c.At, t.Name, "column %q referred to table %q, so its old handles would name wrong rows of %q; if that table is renamed, give it was: %[2]s, and if not, add a column of another name", c.Name, string(old.Ref), ref)
		case !old.ReadsAs(c.Type):
			h.refuse(c.At, t.Name, "column %q had type %s, and %s cannot hold every old value; keep the type, and add a column of another name", c.Name, old.Type, c.Type)
		case c.Key && !old.Key:
			h.refuse(c.At, t.Name, "column %q was not a key, so old rows may share a value; add a key column of another name, and set it after reading", c.Name)
		default:
			continue
		}
		return
	}
}

// checkReplacements refuses a new column that could take the values of one that has
// just been removed. It may be a rename with no was, which would lose them.
func (h *history) checkReplacements(t *model.Table, last *model.Layout) {
	now := t.Layout()
	removed := slices.DeleteFunc(slices.Clone(last.Columns), func(c model.LayoutColumn) bool { return c.Name.Now == "" || now.Find(c.Name.Now) >= 0 })
	for _, c := range t.Columns {
		i := slices.IndexFunc(removed, func(old model.LayoutColumn) bool { return old.ReadsAs(c.Type) })
		if i >= 0 && last.Find(c.Name) < 0 {
			h.add(c.At, "column %q is new, and %q, of type %s, is gone; if it is renamed, write was: %[2]s, and if not, generate once with the removal alone, then add %[1]q", c.Name, string(removed[i].Name.Now), removed[i].Type)
			removed = slices.Delete(removed, i, i+1)
		}
	}
}

// keep gives a table its layouts, each once. Two that a snapshot could not tell apart must mean the same.
func (h *history) keep(t *model.Table, layouts []*model.Layout) {
	present := t.Layout()
	byHash := map[uint32]*model.Layout{present.Hash(): present}
	for _, l := range slices.Backward(layouts) {
		switch same := byHash[l.Hash()]; {
		case same == nil:
			byHash[l.Hash()] = l
			t.Earlier = append(t.Earlier, l)
		case same.String() == l.String():
			t.Recorded = t.Recorded || same == present
		case same == present:
			h.add(t.At, "a snapshot of table %q could not be told from one of the layout on line %d of %s, in which a column meant something else; rename or reorder a column, or delete that line to give up such snapshots", t.Name, l.At.Line, h.lock)
		default:
			h.add(l.At, "this line and line %d read the same snapshots differently; delete the wrong one", same.At.Line)
		}
	}
	slices.Reverse(t.Earlier)
}
