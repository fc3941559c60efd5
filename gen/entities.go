package gen

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/dave/jennifer/jen"
)

// A table with entities: true gains a shadow, through which package entities finds and
// encodes changes, and ApplyUpdate, which reads them on a client. docs/formats.md
// describes an update. This file says what the shadow and the two readers share.
const (
	updateMagic   = "SGU"
	updateVersion = "1"
)

// savedColumns returns the columns that outlive an unload. A handle does not.
func savedColumns(t *model.Table) []*model.Field {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *model.Field) bool { return c.Type.Leaf().Ref != "" })
}

// sentColumns returns the columns that an update may hold, each at the index of its bit.
// The id is not among them, since it never changes.
func sentColumns(t *model.Table) []*model.Field {
	return slices.DeleteFunc(savedColumns(t)[1:], func(c *model.Field) bool { return c.Private })
}

// updateLayout hashes all that decides what an update's bytes mean. Clients that are
// already built hold the result, so the recipe must never change.
func updateLayout(t *model.Table) string {
	h := fnv.New32a()
	fmt.Fprintf(h, "%s\n", t.Name)
	for _, c := range sentColumns(t) {
		fmt.Fprintf(h, "%s:%s\n", c.Name, c.Type)
	}
	return fmt.Sprintf("0x%08x", h.Sum32())
}

// leastSize is the fewest bytes that a value of type t takes in an update.
func leastSize(t *model.Type) int {
	switch {
	case t.Len > 0:
		return t.Len * leastSize(t.Elem)
	case t.Elem != nil || t.Builtin == "string":
		return 1
	}
	return scalarOf(t).width
}

func (g *tableGen) entities() {
	g.applyUpdate()
	g.updateReader()
	g.shadow()
}

// entityFields adds to the table what ApplyUpdate keeps between calls.
func (g *tableGen) entityFields(s *jen.Group) {
	s.Id("received").Id(g.t.Name.Private() + "Received")
}

// entityClone gives the copy c its own such state.
func (g *tableGen) entityClone(w *writer) {
	w.line("c.received.ids = %s(c.received.ids)", imported("maps", "Clone"))
}

// fieldOf returns the name of a column's slice, in the table and in its shadow.
func (g *tableGen) fieldOf(c *model.Field) string {
	return g.columns[slices.Index(g.t.Columns, c)].field
}
