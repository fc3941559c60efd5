package gen

import (
	"fmt"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/dave/jennifer/jen"
)

// tableGen emits the parts that both layouts share.
//
// A handle is a generation in the high half and an id in the low half. An id's
// generation is odd while it is in use, so no handle is zero, and it advances
// on every add and remove. In a stable table the id is the row.
type tableGen struct {
	*goFile
	t       *model.Table
	handle  string
	columns []column
}

type column struct {
	method, field, doc string
	typ, zero          jen.Code
}

// field is t.name, for the receiver t.
func field(name string) *jen.Statement { return jen.Id("t").Dot(name) }

// cell is t.name[index].
func cell(name, index string) *jen.Statement { return field(name).Index(jen.Id(index)) }

// push is t.name = append(t.name, v).
func push(name string, v jen.Code) jen.Code { return field(name).Op("=").Append(field(name), v) }

// truncate is t.name = t.name[:n].
func truncate(name string, n jen.Code) jen.Code {
	return field(name).Op("=").Add(field(name)).Index(jen.Op(":").Add(n))
}

// inRange is 0 <= index < len(t.name), in one comparison.
func inRange(index, name string) *jen.Statement {
	return jen.Uint().Call(jen.Id(index)).Op("<").Uint().Call(jen.Len(field(name)))
}

func (f *goFile) table(t *model.Table) {
	g := &tableGen{goFile: f, t: t, handle: t.Name.Go() + "Handle"}
	for _, c := range t.Columns {
		id := c.Name.Go()
		// The prefix keeps a column clear of keywords and the table's own fields.
		g.columns = append(g.columns, column{id, "col" + id, about(id, c.Description, "returns the "+string(c.Name)+" column."), f.goType(c.Type), f.zero(c.Type)})
	}
	if t.Payload {
		g.columns = append(g.columns, column{"Payload", "payload", "Payload returns the payload column.", jen.Id("T"), jen.Op("*").New(jen.Id("T"))})
	}
	if t.Stable {
		g.stable()
	} else {
		g.packed()
	}
	for _, c := range g.columns {
		g.method(c.method, c.doc).Params().Index().Add(c.typ).Block(jen.Return(field(c.field)))
	}
}

// types declares the table, with the layout's own fields, and its handle.
func (g *tableGen) types(layoutDoc string, own ...jen.Code) {
	name := g.t.Name.Go()
	g.Line()
	comment(g.Group, about(name, g.t.Description, "is a table."))
	g.Comment("//")
	comment(g.Group, "It has one slice per column, indexed by row. "+layoutDoc+
		" A column's slice may be written to, and is valid until the next Add, Remove, Reserve or Clear."+
		" The zero value is empty. It is not safe for concurrent use.")
	decl := g.Type().Id(name)
	if g.t.Payload {
		decl.Types(jen.Id("T").Any())
	}
	decl.StructFunc(func(s *jen.Group) {
		for _, c := range g.columns {
			s.Id(c.field).Index().Add(c.typ)
		}
		s.Line()
		for _, f := range own {
			s.Add(f)
		}
	})
	g.decl(fmt.Sprintf("%s names a row of %s until that row is removed. Zero names none.", g.handle, name)).Type().Id(g.handle).Uint64()
}

func (g *tableGen) method(name, doc string) *jen.Statement {
	recv := jen.Id("t").Op("*").Id(g.t.Name.Go())
	if g.t.Payload {
		recv.Types(jen.Id("T"))
	}
	return g.decl(doc).Func().Params(recv).Id(name)
}

// handles emits Handle and Row. live and id are expressions in row, and rowOfID
// is one in id.
func (g *tableGen) handles(live, id, rowOfID jen.Code) {
	g.method("Handle", "Handle returns the handle of a row, or zero if there is no such row.").Params(jen.Id("row").Int()).Id(g.handle).Block(
		jen.If(live).Block(
			jen.Return(jen.Id(g.handle).Call(field("gens").Index(id)).Op("<<").Lit(32).Op("|").Id(g.handle).Call(id)),
		),
		jen.Return(jen.Lit(0)),
	)
	g.method("Row", "Row returns the row that h names, or -1 and false if it has been removed.").
		Params(jen.Id("h").Id(g.handle)).Params(jen.Id("row").Int(), jen.Id("ok").Bool()).Block(
		jen.List(jen.Id("id"), jen.Id("gen")).Op(":=").List(jen.Uint32().Call(jen.Id("h")), jen.Uint32().Call(jen.Id("h").Op(">>").Lit(32))),
		jen.If(inRange("id", "gens").Op("&&").Add(cell("gens", "id")).Op("==").Id("gen").Op("&&").Id("gen").Op("&").Lit(1).Op("==").Lit(1)).Block(
			jen.Return(jen.Int().Call(rowOfID), jen.True()),
		),
		jen.Return(jen.Lit(-1), jen.False()),
	)
}

// reserve emits Reserve over the columns and the layout's own slices.
func (g *tableGen) reserve(own ...string) {
	g.method("Reserve", "Reserve makes room for n rows in all, so that Add and Remove do not allocate up to that size.").
		Params(jen.Id("n").Int()).BlockFunc(func(b *jen.Group) {
		grow := func(name string) {
			b.Add(field(name)).Op("=").Qual("slices", "Grow").Call(field(name), jen.Max(jen.Id("n"), jen.Len(field(name))).Op("-").Len(field(name)))
		}
		for _, c := range g.columns {
			grow(c.field)
		}
		for _, name := range own {
			grow(name)
		}
	})
}

// clear emits Clear, which ends with the layout's own statements.
func (g *tableGen) clear(own ...jen.Code) {
	g.method("Clear", "Clear removes every row and keeps the storage. Every handle goes stale.").Params().BlockFunc(func(b *jen.Group) {
		for _, c := range g.columns {
			b.Clear(field(c.field))
			b.Add(truncate(c.field, jen.Lit(0)))
		}
		for _, s := range own {
			b.Add(s)
		}
	})
}

// popFree moves the id freed last into dst, inside an anyFree.
func popFree(dst *jen.Statement) []jen.Code {
	return []jen.Code{
		dst.Op("=").Int().Call(field("free").Index(jen.Id("n").Op("-").Lit(1))),
		truncate("free", jen.Id("n").Op("-").Lit(1)),
	}
}

// anyFree is if n := len(t.free); n > 0.
func anyFree() *jen.Statement {
	return jen.If(jen.Id("n").Op(":=").Len(field("free")), jen.Id("n").Op(">").Lit(0))
}
