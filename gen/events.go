package gen

import (
	"fmt"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/dave/jennifer/jen"
)

func (f *goFile) events() {
	for _, e := range f.s.Events {
		var errs []*model.Field
		f.decl(about(e.Name.Go(), e.Description, "is an event.")).Type().Id(e.Name.Go()).StructFunc(func(g *jen.Group) {
			for _, field := range e.Fields {
				key := field.Name.Key()
				if field.Type.Builtin == "error" {
					key, errs = "-", append(errs, field)
				} else if field.Optional {
					key += ",omitzero"
				}
				comment(g, about(field.Name.Go(), field.Description, ""))
				g.Id(field.Name.Go()).Add(f.goType(field.Type)).Tag(map[string]string{"json": key})
			}
		})
		if len(errs) > 0 {
			f.errorsAsText(e.Name.Go(), errs)
		}
		if e.Batch != "" {
			f.batch(e)
		}
	}
}

// errorsAsText adds JSON methods, because encoding/json writes an error as {}.
func (f *goFile) errorsAsText(typ string, errs []*model.Field) {
	plain := jen.Type().Id("plain").Id(typ)
	wire := jen.StructFunc(func(g *jen.Group) {
		g.Op("*").Id("plain")
		for _, e := range errs {
			g.Id(e.Name.Go()).String().Tag(map[string]string{"json": e.Name.Key() + ",omitempty"})
		}
	})
	declare := func(g *jen.Group, self jen.Code) {
		g.Add(plain)
		g.Id("wire").Op(":=").Add(wire).Values(jen.Id("plain").Op(":").Parens(jen.Op("*").Id("plain")).Call(self))
	}

	f.decl("MarshalJSON writes an error as its message, and leaves a nil one out.").
		Func().Params(jen.Id("e").Id(typ)).Id("MarshalJSON").Params().Params(jen.Index().Byte(), jen.Error()).BlockFunc(func(g *jen.Group) {
		declare(g, jen.Op("&").Id("e"))
		for _, e := range errs {
			id := e.Name.Go()
			g.If(jen.Id("e").Dot(id).Op("!=").Nil()).Block(jen.Id("wire").Dot(id).Op("=").Id("e").Dot(id).Dot("Error").Call())
		}
		g.Return(jen.Qual("encoding/json", "Marshal").Call(jen.Id("wire")))
	})
	f.decl("UnmarshalJSON reads what MarshalJSON writes. An error keeps only its message.").
		Func().Params(jen.Id("e").Op("*").Id(typ)).Id("UnmarshalJSON").Params(jen.Id("data").Index().Byte()).Error().BlockFunc(func(g *jen.Group) {
		declare(g, jen.Id("e"))
		g.Err().Op(":=").Qual("encoding/json", "Unmarshal").Call(jen.Id("data"), jen.Op("&").Id("wire"))
		for _, e := range errs {
			id := e.Name.Go()
			g.Id("e").Dot(id).Op("=").Nil()
			g.If(jen.Id("wire").Dot(id).Op("!=").Lit("")).Block(jen.Id("e").Dot(id).Op("=").Qual("errors", "New").Call(jen.Id("wire").Dot(id)))
		}
		g.Return(jen.Err())
	})
}

func (f *goFile) batch(e *model.Event) {
	typ := e.Name.Go()
	items := func() *jen.Statement { return jen.Id("b").Dot("items") }
	method := func(name, doc string) *jen.Statement {
		return f.decl(name + " " + doc).Func().Params(jen.Id("b").Op("*").Id(e.Batch)).Id(name)
	}

	f.decl(fmt.Sprintf("%s is a list of %s events that reuses its storage. The zero value is empty. It is not safe for concurrent use.", e.Batch, typ)).
		Type().Id(e.Batch).Struct(jen.Id("items").Index().Id(typ))
	method("Append", "adds an event at the end.").Params(jen.Id("e").Id(typ)).Block(
		items().Op("=").Append(items(), jen.Id("e")),
	)
	method("Reset", "empties the batch and keeps its storage.").Params().Block(
		jen.Clear(items()),
		items().Op("=").Add(items()).Index(jen.Op(":").Lit(0)),
	)
	method("Len", "returns the number of events.").Params().Int().Block(jen.Return(jen.Len(items())))
	method("All", "yields the events in order.").Params().Qual("iter", "Seq").Index(jen.Id(typ)).Block(
		jen.Return(jen.Qual("slices", "Values").Call(items())),
	)
	method("Slice", "returns the events without copying. It is valid until the next Append or Reset.").Params().Index().Id(typ).Block(
		jen.Return(items()),
	)
	if f.own.hasMethod(e.Batch, textMethods...) {
		return
	}
	f.decl("MarshalJSON writes the events as an array.").Add(f.code(`func (b BATCH) MarshalJSON() ([]byte, error) {
		if len(b.items) == 0 {
			return []byte("[]"), nil
		}
		return json.Marshal(b.items)
	}`, "BATCH", e.Batch))
	method("UnmarshalJSON", "replaces the events with those of an array. After an error, the batch is as it was.").Add(f.code(`(data []byte) error {
		// Earlier versions wrote every batch as {}.
		if len(bytes.Trim(data, "{ \t\r\n}")) == 0 || string(data) == "null" {
			return nil
		}
		var items []EVENT
		if err := json.Unmarshal(data, &items); err != nil {
			return err
		}
		b.items = items
		return nil
	}`, "EVENT", typ))
}
