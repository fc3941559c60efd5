package gen

import (
	"fmt"
	"hash/fnv"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/dave/jennifer/jen"
)

// layoutHashes returns, for each stat, the FNV-1a hash of the names and types up
// to it. Built front ends hold these values, so the recipe must never change.
func layoutHashes(stats []*model.Stat) []string {
	h := fnv.New32a()
	hashes := make([]string, len(stats))
	for i, s := range stats {
		fmt.Fprintf(h, "%s:%s\n", s.Name, s.Type)
		hashes[i] = fmt.Sprintf("0x%08x", h.Sum32())
	}
	return hashes
}

func (f *goFile) stats() {
	stats := f.s.Stats
	f.decl("The index of each stat in a packed frame. An index never changes.").Const().DefsFunc(func(g *jen.Group) {
		for i, s := range stats {
			g.Id("Stat" + s.Name.Go()).Op("=").Lit(i)
		}
	})
	f.decl("StatCount is the length of a packed frame. It grows when a stat is appended.").Const().Id("StatCount").Op("=").Lit(len(stats))

	f.decl("FrameStats holds the stats of one frame.").Type().Id("FrameStats").StructFunc(func(g *jen.Group) {
		for _, s := range stats {
			comment(g, aboutStat(s))
			field := g.Id(s.Name.Go())
			switch s.Type.Builtin {
			case "float":
				field.Float64()
			case "int":
				field.Int64()
			default:
				field.Add(f.goType(s.Type))
			}
			field.Tag(map[string]string{"json": s.Name.Key()})
		}
	})

	f.decl("Pack returns the stats as StatCount values, each at its Stat index. It overwrites dst, and allocates only if dst has too little capacity. A float32 holds whole numbers exactly only up to 2²⁴.").
		Func().Params(jen.Id("s").Id("FrameStats")).Id("Pack").Params(jen.Id("dst").Index().Float32()).Index().Float32().BlockFunc(func(g *jen.Group) {
		g.If(jen.Cap(jen.Id("dst")).Op("<").Id("StatCount")).Block(
			jen.Id("dst").Op("=").Make(jen.Index().Float32(), jen.Id("StatCount")),
		)
		g.Id("dst").Op("=").Id("dst").Index(jen.Op(":").Id("StatCount"))
		for _, s := range stats {
			set := func(v jen.Code) jen.Code { return jen.Id("dst").Index(jen.Id("Stat" + s.Name.Go())).Op("=").Add(v) }
			if field := jen.Id("s").Dot(s.Name.Go()); s.Type.Builtin == "bool" {
				g.Add(set(jen.Lit(0)))
				g.If(field).Block(set(jen.Lit(1)))
			} else {
				g.Add(set(jen.Float32().Call(field)))
			}
		}
		g.Return(jen.Id("dst"))
	})

	f.decl("StatsLayout returns a new slice whose element i is a hash of the names and types of stats 0 to i. Send it to a front end once, for its checkStatsLayout.").
		Func().Id("StatsLayout").Params().Index().Uint32().Block(
		jen.Return(jen.Index().Uint32().CustomFunc(onePerLine, func(g *jen.Group) {
			for _, h := range layoutHashes(stats) {
				g.Op(h)
			}
		})),
	)
}
