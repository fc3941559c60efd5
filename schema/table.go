package schema

import (
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"go.yaml.in/yaml/v4"
)

func (r *reader) table(n *yaml.Node) *model.Table {
	o := r.object(n, "a table", "name!", "description", "layout", "payload", "entities", "was", "columns!")
	layout := r.choice(o, "layout", "packed", "stable", "paged")
	t := &model.Table{Decl: r.decl(o), Stable: layout == "stable", Paged: layout == "paged", Payload: r.flag(o, "payload")}
	t.Entities, t.Was = r.flag(o, "entities"), r.was(o)
	r.inPaged = t.Paged
	for _, c := range r.someItems(o, "columns") {
		t.Columns = append(t.Columns, r.column(t, c))
	}
	r.inPaged = false
	r.checkRareMasks(t)
	checkWas(r, "column", t.Columns, func(c *model.Field) (model.Name, model.Decl) { return c.Name, c.Was })
	if t.Entities {
		r.checkEntities(t, at(o["entities"]))
	}
	return t
}

func (r *reader) column(t *model.Table, n *yaml.Node) *model.Field {
	o := r.object(n, "a column", "name!", "type!", "description", "key", "default", "private", "was", "rare", "max")
	c := &model.Field{Decl: r.decl(o), Type: r.fieldType(o, "type", false), Key: r.flag(o, "key")}
	c.Private, c.Was = r.flag(o, "private"), r.was(o)
	if c.Private && !t.Entities {
		r.add(at(o["private"]), "only a table of entities has private columns, and a snapshot holds every column; remove it, or give the table entities: true")
	}
	if c.Type == nil {
		return c
	}
	leaf, hasSlice := c.Type.Leaf(), c.Type.HasSlice()
	switch {
	case c.Key && (hasSlice || leaf.Extern != nil || leaf.Builtin == "bool" || strings.HasPrefix(leaf.Builtin, "float")):
		r.add(at(o["key"]), "a column of type %s cannot be a key; use an integer, a string, an enum, a ref, or an array of one", c.Type)
	case o["default"] == nil:
	case c.Key:
		r.add(at(o["default"]), "a key has no default, since no two rows may share it; remove the default")
	case hasSlice || leaf.Extern != nil || leaf.Ref != "":
		r.add(at(o["default"]), "a column of type %s takes no default; set it after Add", c.Type)
	default:
		c.Default = r.value(o["default"], c.Type)
	}
	if t.Paged {
		r.pagedColumn(o, c)
		return c
	}
	for _, key := range []string{"rare", "max"} {
		if o[key] != nil {
			r.add(at(o[key]), "only a column of a paged table takes %q; remove it, or give the table layout: paged", key)
		}
	}
	return c
}

// checkRefs comes after the tables, so that a ref may name any of them.
func (r *reader) checkRefs() {
	var names []string
	for _, t := range r.s.Tables {
		if t.Name == "" {
			return // a ref may have meant this one, whose fault is reported
		}
		names = append(names, string(t.Name))
	}
	for _, ref := range r.refs {
		if len(names) == 0 {
			r.add(ref.At, "unknown table %s; the schema declares none", quote(string(ref.Name)))
		} else if i := slices.Index(names, string(ref.Name)); i < 0 {
			r.unknown(ref.At, "table", string(ref.Name), names)
		} else if r.s.Tables[i].Paged {
			r.add(ref.At, "table %q is paged, so it has no handles; keep the chunk's coordinate, as \"[3]int32\"", ref.Name)
		}
	}
}

// value reads a default of type t, which holds no slice, ref or hand-written type.
func (r *reader) value(n *yaml.Node, t *model.Type) *model.Value {
	v := &model.Value{}
	refuse := func(want string) *model.Value {
		r.add(at(n), "the default must be %s, not %s", want, describe(n))
		return v
	}
	if t.Elem != nil {
		if n.Kind != yaml.SequenceNode || len(n.Content) != t.Len {
			r.add(at(n), "the default must be a list of %d values, since the type is %s", t.Len, t)
			return v
		}
		for _, elem := range n.Content {
			v.Elems = append(v.Elems, r.value(resolve(elem), t.Elem))
		}
		return v
	}

	text := strings.TrimSpace(n.Value) // empty for a list or a mapping
	switch {
	case t.Enum != nil:
		v.Text = text
		if names := valueNames(t.Enum); !slices.Contains(names, text) {
			r.unknown(at(n), "value for the default", text, names)
		}
	case t.Builtin == "string":
		if v.Text = n.Value; n.Kind != yaml.ScalarNode || isNull(n) {
			return refuse("text")
		}
	case t.Builtin == "bool":
		if v.Text = strings.ToLower(text); v.Text != "true" && v.Text != "false" {
			return refuse("true or false")
		}
	case strings.HasPrefix(t.Builtin, "float"):
		f, err := strconv.ParseFloat(text, bitsOf(t.Builtin))
		if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
			return refuse("a finite " + t.Builtin)
		}
		v.Text = strconv.FormatFloat(f, 'g', -1, bitsOf(t.Builtin))
	default:
		low, high := rangeOf(t.Builtin)
		i, ok := new(big.Int).SetString(leadingZeros.ReplaceAllString(text, "$1$2"), 0)
		if !ok || i.Cmp(low) < 0 || i.Cmp(high) > 0 {
			return refuse("a whole number from " + low.String() + " to " + high.String())
		}
		v.Text = i.String()
	}
	return v
}

func valueNames(e *model.Enum) (names []string) {
	for _, v := range e.Values {
		names = append(names, string(v.Name))
	}
	return names
}

// leadingZeros are dropped because 010 is ten in YAML 1.2, and eight in Go.
var leadingZeros = regexp.MustCompile(`^([-+]?)[0_]+(\d)`)

// bitsOf takes int and uint as 32 bits, so that a default compiles on every system.
func bitsOf(builtin string) int {
	if bits, err := strconv.Atoi(strings.TrimLeft(builtin, "uintfloa")); err == nil {
		return bits
	}
	return 32
}

func rangeOf(integer string) (low, high *big.Int) {
	one := big.NewInt(1)
	low, high = new(big.Int), new(big.Int).Lsh(one, uint(bitsOf(integer)))
	if integer[0] != 'u' {
		low.Neg(high.Rsh(high, 1))
	}
	return low, high.Sub(high, one)
}
