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
	g.method("Add", "Add appends "+g.newRow()+" and returns it.").Params().Params(jen.Id("row").Int()).BlockFunc(func(b *jen.Group) {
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
			b.Add(push(c.field, c.initial))
		}
		g.eachKey(b, "INDEX.at = append(INDEX.at, 0)")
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
		g.eachKey(b, "INDEX.drop(row)\nINDEX.swap(row, last)\nINDEX.at = INDEX.at[:last]")
		b.Return(jen.True())
	})
	g.handles(inRange("row", "ids"), cell("ids", "row"), cell("rows", "id"))
	g.reserve("ids", "rows", "gens", "free")
	g.clear(
		jen.For(jen.List(jen.Id("_"), jen.Id("id")).Op(":=").Range().Add(field("ids"))).Block(cell("gens", "id").Op("++")),
		push("free", field("ids").Op("...")),
		truncate("ids", jen.Lit(0)),
	)
	g.optional("RemoveFunc", "RemoveFunc removes each row for which del returns true. It counts down, and moves rows as Remove does. del must not add or remove rows.",
		`(del func(row int) bool) {
			for row := len(t.ids) - 1; row >= 0; row-- {
				if del(row) {
					t.Remove(row)
				}
			}
		}`)
	g.sortFunc()
	g.clone("ids", "rows", "gens", "free")
}

func (g *tableGen) sortFunc() {
	var swap writer
	for _, c := range g.columns {
		swap.line("t.%s[row], t.%[1]s[from] = t.%[1]s[from], t.%[1]s[row]", c.field)
	}
	for _, c := range g.keys {
		swap.line("t.%s.swap(row, from)", c.index())
	}
	g.optional("SortFunc", "SortFunc sorts the rows, and keeps equal ones in their order. compare returns a negative number if rowA comes first, as in slices.SortFunc. No row moves until its last call, and it must not change the table.",
		`(compare func(rowA, rowB int) int) {
			order := make([]int, len(t.ids)) // by new row: the old one
			for row := range order {
				order[row] = row
			}
			slices.SortFunc(order, func(a, b int) int {
				if c := compare(a, b); c != 0 {
					return c
				}
				return a - b
			})
			for start := range order {
				// Each swap settles one row, until the cycle returns to its start.
				row := start
				for from := order[row]; from != start; from = order[row] {
					t.ids[row], t.ids[from] = t.ids[from], t.ids[row]
					SWAP
					order[row], row = row, from
				}
				order[row] = row
			}
			for row, id := range t.ids {
				t.rows[id] = uint32(row)
			}
		}`, "SWAP", swap.text())
}
