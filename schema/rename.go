package schema

import (
	"slices"

	"github.com/chunkstream/chunkstream/internal/model"
)

// was reads the name that a table or a column had before.
func (r *reader) was(o object) model.Decl {
	if o["was"] == nil {
		return model.Decl{}
	}
	return r.decl(object{"name": o["was"]})
}

// checkWas refuses an old name that is still in use, or that two declarations
// claim. Otherwise the next run could not tell whether the rename had happened.
func checkWas[D any](r *reader, kind string, all []D, names func(D) (model.Name, model.Decl)) {
	inUse, claimed := map[model.Name]bool{}, map[model.Name]bool{}
	for _, d := range all {
		name, _ := names(d)
		inUse[name] = true
	}
	for _, d := range all {
		switch name, was := names(d); {
		case was.Name == "":
		case was.Name == name:
			r.add(was.At, "was must give the %s's old name, not its present one", kind)
		case inUse[was.Name]:
			r.add(was.At, "%s %q was %q, but another %[1]s has that name; generate once with the rename alone, then remove the was and use the name again", kind, name, was.Name)
		case claimed[was.Name]:
			r.add(was.At, "another %s already was %q; keep one of the two", kind, was.Name)
		default:
			claimed[was.Name] = true
		}
	}
}

// renameTable follows a table's was in every layout, since any may refer to it.
func (h *history) renameTable(t *model.Table) {
	old := t.Was.Name
	if old == "" {
		return
	}
	if len(h.of(old)) > 0 && len(h.of(t.Name)) > 0 {
		h.add(t.Was.At, "table %q was %q, but %s has layouts of both; delete the lines of the one whose snapshots you do not keep", t.Name, old, h.lock)
		return
	}
	for _, l := range h.layouts {
		if l.Table.Now == old {
			l.Table.Now = t.Name
		}
		for i := range l.Columns {
			if l.Columns[i].Ref == old {
				l.Columns[i].Ref = t.Name
			}
		}
	}
}

// renameColumn follows a column's was in its table's layouts, of which there is at least one.
func (h *history) renameColumn(layouts []*model.Layout, c *model.Field) {
	old, last := c.Was.Name, layouts[len(layouts)-1]
	isNew := last.Find(c.Name) < 0
	switch {
	case old == "":
		return
	case !isNew && last.Find(old) >= 0:
		h.add(c.Was.At, "column %q was %q, but the table has had both, so old values of %[1]q would be lost; remove the was, or first generate once without %[1]q", c.Name, old)
		return
	case isNew && !slices.ContainsFunc(layouts, func(l *model.Layout) bool { return l.Find(old) >= 0 }):
		var names []string
		for _, c := range last.Columns {
			names = append(names, string(c.Name.Now))
		}
		h.unknown(c.Was.At, "earlier column", string(old), names)
		return
	}
	for _, l := range layouts {
		from, taken := l.Find(old), l.Find(c.Name)
		if from < 0 || taken >= 0 && !isNew {
			continue
		}
		if taken >= 0 { // a column that was removed had the name
			l.Columns[taken].Name.Now = ""
		}
		l.Columns[from].Name.Now = c.Name
	}
}
