package gen

import (
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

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

	isField := func(name string) bool {
		return slices.ContainsFunc(stats, func(s *model.Stat) bool { return s.Name.Go() == name })
	}
	if methods := []string{"DescribeStats", "AppendStats"}; !slices.ContainsFunc(methods, isField) && !f.own.hasMethod("FrameStats", methods...) {
		f.describeStats()
		f.appendStats()
	}
	f.copyStats()
}

// copyStats emits a method for each struct that stats are copied from.
func (f *goFile) copyStats() {
	bodies := map[string][]jen.Code{}
	for _, s := range f.s.Stats {
		if source, path, ok := strings.Cut(s.From, "."); ok {
			bodies[source] = append(bodies[source], jen.Id("s").Dot(s.Name.Go()).Op("=").Add(converted(s, jen.Id("v").Dot(path))))
		}
	}
	for _, source := range slices.Sorted(maps.Keys(bodies)) {
		f.decl(fmt.Sprintf("from%s sets the stats that the schema takes from a %[1]s.", source)).
			Func().Params(jen.Id("s").Op("*").Id("FrameStats")).Id("from" + source).Params(jen.Id("v").Op("*").Id(source)).Block(bodies[source]...)
	}
}

// converted makes a number of any type fit a stat's field.
func converted(s *model.Stat, v *jen.Statement) jen.Code {
	switch s.Type.Builtin {
	case "float":
		return jen.Float64().Call(v)
	case "int":
		return jen.Int64().Call(v)
	}
	return v
}

// statInfo is the struct that streaming.StatInfo is an alias of. It has no name,
// so it is the same type in every package, with no import. That also freezes it:
// code that was generated earlier would not match a struct with another field.
func statInfo() jen.Code {
	return jen.StructFunc(func(g *jen.Group) {
		add := func(name model.Name, typ jen.Code) {
			g.Id(name.Go()).Add(typ).Tag(map[string]string{"json": name.Key()})
		}
		add("index", jen.Int())
		for _, name := range []model.Name{"name", "key", "type", "unit", "description", "aggregate", "kind"} {
			add(name, jen.String())
		}
		add("overlay", jen.Bool())
		add("values", jen.Index().String())
	})
}

// valueNames lists the values of a stat's enum, if it has one.
func valueNames(s *model.Stat) (names []string) {
	if e := s.Type.Enum; e != nil {
		for _, v := range e.Values {
			names = append(names, string(v.Name))
		}
	}
	return names
}

func (f *goFile) describeStats() {
	f.decl("DescribeStats returns a new slice with what the schema says about each stat, at its index.").
		Func().Params(jen.Id("FrameStats")).Id("DescribeStats").Params().Index().Add(statInfo()).Block(
		jen.Return(jen.Index().Add(statInfo()).CustomFunc(onePerLine, func(g *jen.Group) {
			for i, s := range f.s.Stats {
				values := jen.Index().String().ValuesFunc(func(g *jen.Group) {
					for _, name := range valueNames(s) {
						g.Lit(name)
					}
				})
				g.Values(jen.Lit(i), jen.Lit(string(s.Name)), jen.Lit(s.Name.Key()), jen.Lit(s.Type.String()), jen.Lit(s.Unit),
					jen.Lit(s.Description), jen.Lit(s.Aggregate), jen.Lit(s.Kind), jen.Lit(s.Overlay), values)
			}
		})),
	)
}

func (f *goFile) appendStats() {
	f.decl("AppendStats appends the stats to dst in the order of their indexes. Unlike Pack, it keeps whole numbers exact up to 2⁵³.").
		Func().Params(jen.Id("s").Id("FrameStats")).Id("AppendStats").Params(jen.Id("dst").Index().Float64()).Index().Float64().BlockFunc(func(g *jen.Group) {
		g.Var().Id("values").Index(jen.Id("StatCount")).Float64()
		for _, s := range f.s.Stats {
			set := jen.Id("values").Index(jen.Id("Stat" + s.Name.Go())).Op("=")
			switch field := jen.Id("s").Dot(s.Name.Go()); s.Type.Builtin {
			case "bool":
				g.If(field).Block(set.Lit(1))
			case "float":
				g.Add(set.Add(field))
			default:
				g.Add(set.Float64().Call(field))
			}
		}
		g.Return(jen.Append(jen.Id("dst"), jen.Id("values").Index(jen.Op(":")).Op("...")))
	})
}
