package model

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
)

// Layout is all that decides what the bytes of a table's snapshot mean, as it was
// when the snapshot was written, and what each of its names has become since.
type Layout struct {
	Table   Renamed
	Stable  bool
	Columns []LayoutColumn

	At Position // in the lock
}

// LayoutColumn is a column of a [Layout].
type LayoutColumn struct {
	Name Renamed
	Type *Type // as it was; of an enum, only the name is known
	Ref  Name  // the present name of the table that it refers to, if any
	Key  bool
}

// Renamed is a name as a snapshot has it, and as the schema has it now. Now is
// empty for a removed column whose name another has taken.
type Renamed struct{ Then, Now Name }

// String spells it for the lock: "name", or "then>now".
func (r Renamed) String() string {
	if r.Then == r.Now {
		return string(r.Now)
	}
	return string(r.Then + ">" + r.Now)
}

// Layout returns the table's present layout.
func (t *Table) Layout() *Layout {
	l := &Layout{Table: Renamed{t.Name, t.Name}, Stable: t.Stable}
	for _, c := range t.Columns {
		l.Columns = append(l.Columns, LayoutColumn{Renamed{c.Name, c.Name}, c.Type, c.Type.Leaf().Ref, c.Key})
	}
	return l
}

// Storable reports whether statsgen knows every byte of the table, as a snapshot needs.
func (t *Table) Storable() bool {
	return !t.Paged && !t.Payload && !slices.ContainsFunc(t.Columns, func(c *Field) bool { return c.Type.Leaf().Extern != nil })
}

// Hash is how a snapshot names its layout. Stored snapshots hold the result, so
// the recipe must never change.
func (l *Layout) Hash() uint32 {
	h := fnv.New32a()
	fmt.Fprintf(h, "%s stable=%t\n", l.Table.Then, l.Stable)
	for _, c := range l.Columns {
		fmt.Fprintf(h, "%s:%s key=%t\n", c.Name.Then, c.Type, c.Key)
	}
	return h.Sum32()
}

// Find returns the index of the column that now has a name, or -1.
func (l *Layout) Find(now Name) int {
	return slices.IndexFunc(l.Columns, func(c LayoutColumn) bool { return c.Name.Now == now })
}

// String returns the layout's line in the lock.
func (l *Layout) String() string {
	var b strings.Builder
	kind := "packed"
	if l.Stable {
		kind = "stable"
	}
	fmt.Fprintf(&b, "table %s %08x %s", l.Table, l.Hash(), kind)
	for _, c := range l.Columns {
		then := c.Type.Leaf().Ref
		typ := strings.Replace(c.Type.String(), "("+string(then)+")", "("+Renamed{then, c.Ref}.String()+")", 1)
		fmt.Fprintf(&b, " %s:%s", c.Name, typ)
		if c.Key {
			b.WriteString(":key")
		}
	}
	return b.String()
}

// wider lists, for each number type, those that hold all of its values. An int or
// a uint may have 32 bits or 64, so it is given only 32, and may hold 64.
var wider = map[string]string{
	"int8":    "int16 int32 int64 int float32 float64",
	"int16":   "int32 int64 int float32 float64",
	"int32":   "int64 int float64",
	"int":     "int64",
	"uint8":   "uint16 uint32 uint64 uint int16 int32 int64 int float32 float64",
	"uint16":  "uint32 uint64 uint int32 int64 int float32 float64",
	"uint32":  "uint64 uint int64 float64",
	"uint":    "uint64",
	"float32": "float64",
}

// ReadsAs reports whether every value of the column is also one of type to.
func (c LayoutColumn) ReadsAs(to *Type) bool {
	from := c.Type
	for from.Elem != nil && to.Elem != nil && from.Len == to.Len {
		from, to = from.Elem, to.Elem
	}
	if from.Ref != "" {
		return to.Ref == c.Ref
	}
	return from.String() == to.String() || slices.Contains(strings.Fields(wider[from.Builtin]), to.Builtin)
}
