package gen

import "github.com/dave/jennifer/jen"

// packed emits a table with no gaps. Rows move, so a handle holds an id that
// leads to the row.
func (g *tableGen) packed() {
	g.types("The rows are 0 to Len()-1, and Remove moves the last one, so keep handles rather than row numbers.",
		jen.Id("ids").Index().Uint32().Comment("by row"),
		jen.Id("rows").Index().Uint32().Comment("by id"),
		jen.Id("gens").Index().Uint32().Comment("by id; odd while the id is in use"),
		jen.Id("free").Index().Uint32().Comment("unused ids"),
	)
	g.method("Len", "Len returns the number of rows.").Params().Int().Block(jen.Return(jen.Len(field("ids"))))
	g.method("Add", "Add appends a zeroed row and returns it.").Params().Params(jen.Id("row").Int()).BlockFunc(func(b *jen.Group) {
		b.Id("id").Op(":=").Len(field("gens"))
		b.Add(anyFree()).Block(popFree(jen.Id("id"))...).Else().Block(
			push("gens", jen.Lit(0)),
			push("rows", jen.Lit(0)),
		)
		b.Id("row").Op("=").Len(field("ids"))
		b.Add(cell("gens", "id")).Op("++")
		b.Add(cell("rows", "id")).Op("=").Uint32().Call(jen.Id("row"))
		b.Add(push("ids", jen.Uint32().Call(jen.Id("id"))))
		for _, c := range g.columns {
			b.Add(push(c.field, c.zero))
		}
		b.Return(jen.Id("row"))
	})
	g.method("Remove", "Remove deletes a row by moving the last row into its place, and reports whether there was such a row. To remove rows in a loop, count down.").
		Params(jen.Id("row").Int()).Bool().BlockFunc(func(b *jen.Group) {
		b.If(jen.Uint().Call(jen.Id("row")).Op(">=").Uint().Call(jen.Len(field("ids")))).Block(jen.Return(jen.False()))
		b.List(jen.Id("id"), jen.Id("last")).Op(":=").List(cell("ids", "row"), jen.Len(field("ids")).Op("-").Lit(1))
		b.Add(cell("gens", "id")).Op("++")
		b.Add(push("free", jen.Id("id")))
		b.Add(cell("ids", "row")).Op("=").Add(cell("ids", "last"))
		b.Add(field("rows")).Index(cell("ids", "row")).Op("=").Uint32().Call(jen.Id("row"))
		b.Add(truncate("ids", jen.Id("last")))
		for _, c := range g.columns {
			b.Add(cell(c.field, "row")).Op("=").Add(cell(c.field, "last"))
			b.Add(cell(c.field, "last")).Op("=").Add(c.zero)
			b.Add(truncate(c.field, jen.Id("last")))
		}
		b.Return(jen.True())
	})
	g.handles(inRange("row", "ids"), cell("ids", "row"), cell("rows", "id"))
	g.reserve("ids", "rows", "gens", "free")
	g.clear(
		jen.For(jen.List(jen.Id("_"), jen.Id("id")).Op(":=").Range().Add(field("ids"))).Block(cell("gens", "id").Op("++")),
		push("free", field("ids").Op("...")),
		truncate("ids", jen.Lit(0)),
	)
}
