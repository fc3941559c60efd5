package schema

import (
	"math/bits"

	"github.com/chunkstream/chunkstream/internal/model"
)

// maxRareMasks is the width of the word in which a page notes those that it uses.
const maxRareMasks = 64

// pagedColumn reads the keys that only a paged table's column has.
func (r *reader) pagedColumn(o object, c *model.Field) {
	c.Rare = r.flag(o, "rare")
	if last, ok := r.text(o, "max"); ok {
		r.limit(c, last, at(o["max"]))
	}
	switch storage := c.Storage(); {
	case c.Key:
		r.add(at(o["key"]), "a paged table finds its rows by coordinate, so it has no key; remove it")
	case c.Rare && storage != model.Mask && storage != model.Planes:
		r.add(at(o["rare"]), "only a bool, or an enum of up to %d values, can be rare; remove it, since a column of type %s is allocated on first use anyway", model.MaxPlaneValues, c.Type)
	case c.Default == nil:
	case storage == model.Mask && c.Default.Text == "true":
		r.add(at(o["default"]), "a bool of a paged table starts as false, so that an unused page is empty; name the column for the opposite")
	case c.Limit > 0 && c.Type.Enum.Number(c.Default.Text) >= c.Limit:
		r.add(at(o["default"]), "the default comes after the column's max; change one of them")
	}
}

func (r *reader) limit(c *model.Field, last string, pos model.Position) {
	if c.Type.Enum == nil {
		r.add(pos, "only a column of an enum takes a max; remove it")
		return
	}
	c.Limit = c.Type.Enum.Number(last) + 1
	if c.Limit == 0 {
		r.unknown(pos, "value for max", last, valueNames(c.Type.Enum))
	} else if c.Limit > model.MaxPlaneValues {
		r.add(pos, "a max saves nothing past the first %d values; remove it", model.MaxPlaneValues)
	}
}

func (r *reader) checkRareMasks(t *model.Table) {
	masks := 0
	for _, c := range t.Columns {
		if c.Rare && c.Type.Enum != nil {
			masks += max(1, bits.Len(uint(c.Values()-1)))
		} else if c.Rare {
			masks++
		}
	}
	if masks > maxRareMasks {
		r.add(t.At, "the rare columns of table %q take %d bits, and the limit is %d; split the table", t.Name, masks, maxRareMasks)
	}
}

// checkLocal refuses a local enum anywhere but in a paged table.
func (r *reader) checkLocal(t *model.Type, pos model.Position) {
	if t.Enum != nil && t.Enum.Local && !r.inPaged {
		r.add(pos, "enum %q is local, so only a paged table can use it; remove its local: true", t.Enum.Name)
	}
}

// pagedSymbols claims the names that a paged table generates.
func (y *symbols) pagedSymbols(t *model.Table) {
	pkg, name := y.pkg(y.s.Output.Tables), t.Name.Go()
	y.claim(pkg, "table", t.Decl, name, "New"+name, name+"Page", name+"Store", name+"Payloads", name+"Flag", name+"Flags")
	methods := newScope("Go", "All Clear CopyRow Delete Empty FillFlag Flag HasRare Obtain Page PageCount Pages RarePages Reset SetFlagAt Shape Tidy Used "+
		name+"Store "+name+"Payloads "+wellKnownMethods)
	if t.Payload {
		methods.reserve("Payload SetPayload PayloadAt SetPayloadAt ScatterPayload ClearPayload PayloadStrip HasPayload")
	}
	for _, c := range t.Columns {
		if c.Type == nil {
			continue
		}
		id := c.Name.Go()
		y.claim(methods, "column", c.Decl, id, "Set"+id)
		switch c.Storage() {
		case model.Mask:
			y.claimInTable(pkg, t, c, name+id)
		case model.Planes:
			y.claim(methods, "column", c.Decl, id+"At", "Set"+id+"At", "Fill"+id, "Keep"+id, "Keep"+id+"UpTo")
		case model.Strips:
			y.claim(methods, "column", c.Decl, id+"At", "Set"+id+"At", "Fill"+id, "Scatter"+id, "Gather"+id, id+"Strip")
			y.claimInTable(pkg, t, c, t.Name.Private()+id+"Default")
		case model.OptionalStrips:
			y.claim(methods, "column", c.Decl, id+"At", "Set"+id+"At", "Scatter"+id, "Clear"+id, "Has"+id, id+"Strip")
		}
	}
}

// claimInTable claims a name that starts with the table's, unless that is at fault itself.
func (y *symbols) claimInTable(pkg scope, t *model.Table, c *model.Field, id string) {
	if t.Name != "" && !y.reported[t.At] {
		y.claim(pkg, "table's column", c.Decl, id)
	}
}
