package gen

import (
	"fmt"
	"slices"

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
	keys    []column
}

type column struct {
	method, field, doc string
	typ, zero          jen.Code
	initial            jen.Code // what Add gives
	*model.Field                // nil for the payload
}

// index is the table's field that holds the index of a key column.
func (c column) index() string { return "index" + c.method }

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
		col := column{id, "col" + id, about(id, c.Description, "returns the "+string(c.Name)+" column."), f.goType(c.Type), f.zero(c.Type), f.zero(c.Type), c}
		if c.Default != nil {
			col.initial = f.constant(c.Type, c.Default)
		}
		if c.Key {
			col.doc += " Write to it only through Set" + id + "."
			g.keys = append(g.keys, col)
		}
		g.columns = append(g.columns, col)
	}
	if t.Payload {
		zero := jen.Op("*").New(jen.Id("T"))
		g.columns = append(g.columns, column{"Payload", "payload", "Payload returns the payload column.", jen.Id("T"), zero, zero, nil})
	}
	if t.Stable {
		g.stable()
	} else {
		g.packed()
	}
	for _, c := range g.columns {
		g.method(c.method, c.doc).Params().Index().Add(c.typ).Block(jen.Return(field(c.field)))
	}
	for _, c := range g.keys {
		g.keyMethods(c)
	}
	g.copyRow()
	g.tableJSON()
	g.handleJSON()
	if hasSnapshot(t, f.own) {
		g.snapshotWriter()
		g.snapshotReader()
		g.snapshotSum()
	}
	for _, c := range g.keys {
		g.keyIndex(c)
	}
	if t.Entities {
		g.entities()
	}
}

// mayAdd reports whether a table can have these methods. A column or a
// hand-written method of the same name comes first.
func mayAdd(t *model.Table, own handWritten, methods ...string) bool {
	return !own.hasMethod(t.Name.Go(), methods...) &&
		!slices.ContainsFunc(t.Columns, func(c *model.Field) bool { return slices.Contains(methods, c.Name.Go()) })
}

// optional emits a method, if the table may have it. source starts at its parameters.
func (g *tableGen) optional(name, doc, source string, replace ...string) {
	if mayAdd(g.t, g.own, name) {
		g.method(name, doc).Add(g.code(source, replace...))
	}
}

// self spells the table's type.
func (g *tableGen) self() string {
	if g.t.Payload {
		return g.t.Name.Go() + "[T]"
	}
	return g.t.Name.Go()
}

// newRow says what Add gives.
func (g *tableGen) newRow() string {
	if slices.ContainsFunc(g.t.Columns, func(c *model.Field) bool { return c.Default != nil }) {
		return "a row of default values"
	}
	return "a zeroed row"
}

// eachKey adds source once for each key column, with INDEX as that column's index.
func (g *tableGen) eachKey(b *jen.Group, source string) {
	for _, c := range g.keys {
		b.Add(g.code(source, "INDEX", "t."+c.index()))
	}
}

// clone emits Clone over the columns and the layout's own slices.
func (g *tableGen) clone(own ...string) {
	var w writer
	for _, c := range g.columns {
		cells := &model.Type{} // of the payload
		if c.Field != nil {
			cells = c.Type
		}
		cloneValue(&w, "c."+c.field, &model.Type{Elem: cells}, 0)
	}
	for _, c := range g.keys {
		own = append(own, c.index()+".keys", c.index()+".rows", c.index()+".at")
	}
	for _, name := range own {
		w.line("c.%s = slices.Clone(c.%[1]s)", name)
	}
	if g.t.Entities {
		g.entityClone(&w)
	}
	g.optional("Clone", "Clone returns a copy, in which the same handles name the same rows. A payload or a hand-written type is copied by assignment; nothing else is shared.",
		"() *TABLE {\nc := *t\nCOPY\nreturn &c\n}", "TABLE", g.self(), "COPY", w.text())
}

// types declares the table, with the layout's own fields, and its handle.
func (g *tableGen) types(layoutDoc string, own ...jen.Code) {
	name := g.t.Name.Go()
	g.Line()
	comment(g.Group, about(name, g.t.Description, "is a table."))
	g.Comment("//")
	comment(g.Group, "It has one slice per column, indexed by row. "+layoutDoc+
		" A column's slice may be written to, and is valid until rows are added or removed, or Reserve is called."+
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
		for _, c := range g.keys {
			s.Id(c.index()).Id(g.indexName(c) + "Index")
		}
		if g.t.Entities {
			g.entityFields(s)
		}
	})
	g.decl(fmt.Sprintf("%s names a row of %s until that row is removed. Zero names none.", g.handle, name)).Type().Id(g.handle).Uint64()
}

func (g *tableGen) method(name, doc string) *jen.Statement {
	return g.decl(doc).Func().Params(jen.Id("t").Op("*").Id(g.self())).Id(name)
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
		g.eachKey(b, "INDEX.reserve(n)")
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
		g.eachKey(b, "INDEX.reset()")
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
