package gen

import (
	"fmt"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/dave/jennifer/jen"
)

func (f *goFile) enums(enums []*model.Enum) {
	for _, e := range enums {
		f.enum(e)
	}
}

func (f *goFile) enum(e *model.Enum) {
	typ, names := e.Name.Go(), e.Name.Private()+"Names"
	var all []string
	for _, v := range e.Values {
		all = append(all, string(v.Name))
	}

	f.decl(about(typ, e.Description, "is an enum.")).Type().Id(typ).Uint8()
	doc := fmt.Sprintf("The values of %s.", typ)
	if !e.Local {
		doc += " Their numbers never change."
	}
	f.decl(doc).Const().DefsFunc(func(g *jen.Group) {
		for i, v := range e.Values {
			id := e.Prefix + v.Name.Go()
			if v.Description != "" {
				comment(g, about(id, v.Description, fmt.Sprintf("is %q.", v.Name)))
			}
			g.Id(id).Id(typ).Op("=").Lit(i)
		}
	})
	f.decl("").Var().Id(names).Op("=").Index(jen.Op("...")).String().CustomFunc(onePerLine, func(g *jen.Group) {
		for _, name := range all {
			g.Lit(name)
		}
	})

	known := jen.Int().Call(jen.Id("v")).Op("<").Len(jen.Id(names))
	name := jen.Id(names).Index(jen.Id("v"))
	f.decl(fmt.Sprintf("String returns the value's name, such as %q.", all[0])).
		Func().Params(jen.Id("v").Id(typ)).Id("String").Params().String().Block(
		jen.If(known).Block(jen.Return(name)),
		jen.Return(jen.Qual("fmt", "Sprintf").Call(jen.Lit(typ+"(%d)"), jen.Uint8().Call(jen.Id("v")))),
	)
	f.decl("MarshalText returns the value's name. A number with no name is an error.").
		Func().Params(jen.Id("v").Id(typ)).Id("MarshalText").Params().Params(jen.Index().Byte(), jen.Error()).Block(
		jen.If(known).Block(jen.Return(jen.Index().Byte().Call(name), jen.Nil())),
		jen.Return(jen.Nil(), jen.Qual("fmt", "Errorf").Call(jen.Lit("unknown "+typ+" %d"), jen.Uint8().Call(jen.Id("v")))),
	)
	f.decl("UnmarshalText sets v to the value with the given name.").
		Func().Params(jen.Id("v").Op("*").Id(typ)).Id("UnmarshalText").Params(jen.Id("text").Index().Byte()).Error().Block(
		jen.For(jen.List(jen.Id("i"), jen.Id("name")).Op(":=").Range().Op("&").Id(names)).Block(
			jen.If(jen.Id("name").Op("==").String().Call(jen.Id("text"))).Block(
				jen.Op("*").Id("v").Op("=").Id(typ).Call(jen.Id("i")),
				jen.Return(jen.Nil()),
			),
		),
		jen.Return(jen.Qual("fmt", "Errorf").Call(jen.Lit("unknown "+typ+" %q; use one of: "+strings.Join(all, ", ")), jen.Id("text"))),
	)
}
