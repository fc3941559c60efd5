package gen

import "github.com/dave/jennifer/jen"

// stable emits a table whose rows never move. Only Remove zeroes a row, so an
// add and a remove together touch each column once.
func (g *tableGen) stable() {
	rows := func() *jen.Statement { return jen.Len(field(g.columns[0].field)) }
	live := func() *jen.Statement { return field("Live").Call(jen.Id("row")) }

	g.types("Rows never move, so the columns also hold free rows, which are zero and must not be written to.",
		jen.Id("gens").Index().Uint32().Comment("by row; odd while the row is live; outlasts Clear"),
		jen.Id("free").Index().Uint32().Comment("free rows, the last freed on top"),
	)
	g.method("Len", "Len returns the number of live rows.").Params().Int().Block(
		jen.Return(rows().Op("-").Len(field("free"))),
	)
	g.method("Add", "Add returns "+g.newRow()+": the one freed last, or else a new one at the end.").Params().Params(jen.Id("row").Int()).BlockFunc(func(b *jen.Group) {
		reuse := append(popFree(jen.Id("row")), cell("gens", "row").Op("++"))
		for _, c := range g.columns {
			if c.Field != nil && c.Default != nil {
				reuse = append(reuse, cell(c.field, "row").Op("=").Add(c.initial))
			}
		}
		b.Add(anyFree()).Block(append(reuse, jen.Return(jen.Id("row")))...)
		b.Id("row").Op("=").Add(rows())
		for _, c := range g.columns {
			b.Add(push(c.field, c.initial))
		}
		g.eachKey(b, "INDEX.at = append(INDEX.at, 0)")
		b.If(jen.Id("row").Op("==").Len(field("gens"))).Block(push("gens", jen.Lit(0)))
		b.Add(cell("gens", "row")).Op("++")
		b.Return(jen.Id("row"))
	})
	g.method("Remove", "Remove zeroes and frees a row, and reports whether it was live.").Params(jen.Id("row").Int()).Bool().BlockFunc(func(b *jen.Group) {
		b.If(jen.Op("!").Add(live())).Block(jen.Return(jen.False()))
		for _, c := range g.columns {
			b.Add(cell(c.field, "row")).Op("=").Add(c.zero)
		}
		b.Add(cell("gens", "row")).Op("++")
		b.Add(push("free", jen.Uint32().Call(jen.Id("row"))))
		g.eachKey(b, "INDEX.drop(row)")
		b.Return(jen.True())
	})
	g.method("Live", "Live reports whether a row has been added and not removed.").Params(jen.Id("row").Int()).Bool().Block(
		jen.Return(inRange("row", "gens").Op("&&").Add(cell("gens", "row")).Op("&").Lit(1).Op("==").Lit(1)),
	)
	g.method("Rows", "Rows yields the live rows in ascending order. The loop may remove rows. A row that it adds may or may not be visited.").
		Params().Qual("iter", "Seq").Index(jen.Int()).Block(
		jen.Return(jen.Func().Params(jen.Id("yield").Func().Params(jen.Int()).Bool()).Block(
			jen.For(jen.Id("row").Op(":=").Range().Add(rows())).Block(
				jen.If(live().Op("&&").Op("!").Id("yield").Call(jen.Id("row"))).Block(jen.Return()),
			),
		)),
	)
	g.handles(live(), jen.Id("row"), jen.Id("id"))
	g.reserve("gens", "free")
	g.clear(
		jen.For(jen.Id("row").Op(":=").Range().Add(field("gens"))).Block(
			cell("gens", "row").Op("+=").Add(cell("gens", "row")).Op("&").Lit(1),
		),
		truncate("free", jen.Lit(0)),
	)
	g.optional("RemoveFunc", "RemoveFunc removes each live row for which del returns true, in ascending order.",
		`(del func(row int) bool) {
			for row := range t.Rows() {
				if del(row) {
					t.Remove(row)
				}
			}
		}`)
	g.clone("gens", "free")
}
