package gen

import (
	"embed"
	"math/bits"
	"strings"
	"text/template"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/dave/jennifer/jen"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "templates/*"))

// template emits a file of templates/. As with [goFile.code], data may hold a
// schema's names, but never its free text.
func (f *goFile) template(name string, data any) {
	var b strings.Builder
	if err := templates.ExecuteTemplate(&b, name+".go.tmpl", data); err != nil {
		panic(err) // the templates are fixed, and the tests run every one
	}
	f.Line().Add(f.code(b.String()))
}

// pages emits what the paged tables of a package share.
func (f *goFile) pages() {
	f.enums(f.s.LocalEnums)
	f.template("pages", nil)
}

// pagedTable is a paged table as its templates see it.
type pagedTable struct {
	Name, Private, Self string
	Payload             bool

	// The columns, by how they are stored.
	Flags, Enums, Values, Optionals []*pagedColumn

	// Flags come first in both lists of masks, so a flag's number gives its mask.
	CommonFlags, Masks, RareMasks int
}

type pagedColumn struct {
	Name, Type, Default string
	Rare, Payload       bool
	Clone               string // source that gives the slices in v storage of their own
	description         string

	// Of an enum that is stored as bit planes:
	Max           string
	Planes        []int // its masks, from the lowest bit up
	defaultNumber int
}

// Masks spells the array that holds the column's masks.
func (c *pagedColumn) Masks() string {
	if c.Rare {
		return "p.rare.masks"
	}
	return "p.masks"
}

// Inverted reports whether a plane holds the opposite of its bit.
func (c *pagedColumn) Inverted(plane int) bool { return c.defaultNumber>>plane&1 != 0 }

func (f *goFile) paged(t *model.Table) {
	p := f.planPaged(t)
	f.Line()
	comment(f.Group, about(p.Name, t.Description, "is a table."))
	f.Comment("//")
	comment(f.Group, "It has a row for every chunk, and stores only those that differ from the defaults, 512 to a page."+
		" The zero value is empty, with pages of 8×8×8. It is not safe for concurrent use.")
	declared, payloads := p.Name, ""
	if t.Payload {
		declared, payloads = p.Name+"[T any]", p.Name+"Payloads[T]"
	}
	f.Add(f.code("type TABLE struct {\nSTORE\nPAYLOADS\n\nshape PageShape\npages PageIndex[PAGE]\n}",
		"TABLE", declared, "STORE", p.Name+"Store", "PAYLOADS", payloads, "PAGE", p.Name+"Page"))
	f.template("paged_table", p)

	for _, c := range p.Flags {
		flag := p.Name + c.Name
		f.chunkAccess(p, c, "bool", "p.Flag("+flag+").Has(bit)", "false", "SetFlagAt(p, bit, "+flag+", v)")
	}
	for _, c := range p.Enums {
		f.chunkAccess(p, c, c.Type, "p."+c.Name+"At(bit)", c.Default, "Set"+c.Name+"At(p, bit, v)")
	}
	for _, c := range p.Values {
		f.chunkAccess(p, c, c.Type, "t."+c.Name+"At(p, bit)", c.Default, "Set"+c.Name+"At(p, bit, v)")
	}
	for _, c := range p.Optionals {
		f.chunkAccess(p, c, "*"+c.Type, "t."+c.Name+"At(p, bit)", "nil", "Set"+c.Name+"At(p, bit, v)")
	}
	f.template("paged_page", p)
	f.template("paged_store", p)
}

// planPaged decides how each column is stored. It declares the defaults of strips,
// since those may be free text.
func (f *goFile) planPaged(t *model.Table) *pagedTable {
	p := &pagedTable{Name: t.Name.Go(), Private: t.Name.Private(), Self: t.Name.Go(), Payload: t.Payload}
	var rareFlags []*pagedColumn
	for _, field := range t.Columns {
		c := &pagedColumn{Name: field.Name.Go(), Type: f.spell(field.Type), Rare: field.Rare, description: field.Description}
		switch field.Storage() {
		case model.Mask:
			if c.Rare {
				rareFlags = append(rareFlags, c)
			} else {
				p.Flags = append(p.Flags, c)
			}
		case model.Planes:
			f.planEnum(c, field)
			p.Enums = append(p.Enums, c)
		case model.Strips:
			c.Default = "*new(" + c.Type + ")"
			if field.Default != nil {
				c.Default = p.Private + c.Name + "Default"
				f.decl("").Var().Id(c.Default).Add(f.goType(field.Type)).Op("=").Add(f.constant(field.Type, field.Default))
			}
			p.Values = append(p.Values, c)
		case model.OptionalStrips:
			var clone writer
			cloneValue(&clone, "v", field.Type, 0)
			c.Clone = clone.String()
			p.Optionals = append(p.Optionals, c)
		}
	}
	if t.Payload {
		p.Self += "[T]"
		p.Optionals = append(p.Optionals, &pagedColumn{Name: "Payload", Type: "T", Payload: true})
	}

	p.CommonFlags, p.Masks, p.RareMasks = len(p.Flags), len(p.Flags), len(rareFlags)
	p.Flags = append(p.Flags, rareFlags...)
	for _, c := range p.Enums {
		next := &p.Masks
		if c.Rare {
			next = &p.RareMasks
		}
		for i := range c.Planes {
			c.Planes[i] = *next
			*next++
		}
	}
	return p
}

func (f *goFile) planEnum(c *pagedColumn, field *model.Field) {
	e := field.Type.Enum
	spell := func(number int) string {
		return f.from(f.s.Output.EnumsFor(f.pkg.Dir, e), e.Prefix+e.Values[number].Name.Go())
	}
	if field.Default != nil {
		c.defaultNumber = e.Number(field.Default.Text)
	}
	c.Default, c.Max = spell(c.defaultNumber), spell(field.Values()-1)
	c.Planes = make([]int, max(1, bits.Len(uint(field.Values()-1))))
}

// chunkAccess emits a column's getter and setter by coordinate. get and set are
// source in p and bit; absent is what a chunk with no page holds.
func (f *goFile) chunkAccess(p *pagedTable, c *pagedColumn, result, get, absent, set string) {
	method := func(name, doc string) *jen.Statement {
		return f.decl(doc).Func().Params(jen.Id("t").Op("*").Id(p.Self)).Id(name)
	}
	doc := about(c.Name, c.description, "returns a chunk's value.")
	if absent == "nil" {
		doc += " It is nil for a chunk that has none."
	}
	method(c.Name, doc).Add(f.code(`(c ChunkPos) RESULT {
		if p, bit := t.locate(c); p != nil {
			return GET
		}
		return ABSENT
	}`, "RESULT", result, "GET", get, "ABSENT", absent))
	method("Set"+c.Name, "Set"+c.Name+" sets a chunk's value.").Add(f.code(`(c ChunkPos, v TYPE) {
		key := t.Shape().Key(c)
		p, bit := t.pages.Obtain(key), t.shape.Bit(c)
		t.SET
		if p.Empty() {
			t.pages.Release(key)
		}
	}`, "TYPE", c.Type, "SET", set))
}
