package schema

import (
	"maps"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"go.yaml.in/yaml/v4"
)

// reader builds a model.Schema from YAML nodes. Until it has found no problem, a
// declaration may have an empty name or a nil type.
type reader struct {
	problems
	s         *model.Schema
	types     map[string]*model.Type // enums, externs and, while events are read, the earlier events
	typeNames []string               // the same, in order, for suggestions
	refs      []model.Decl           // each ref(NAME), to be checked once the tables are read
	inPaged   bool                   // a paged table is being read

	// The lock is compared only with lists whose names could all be read.
	statsUnread, enumsUnread bool
}

func (r *reader) schema(root *yaml.Node) {
	o := r.object(root, "a schema", "version!", "output!", "types", "enums", "events", "tables", "stats")
	if v, ok := r.text(o, "version"); ok && v != "1" {
		r.add(at(o["version"]), "this statsgen reads version 1, not %s; write version: 1, or update statsgen", quote(v))
		r.statsUnread, r.enumsUnread = true, true
		return
	}
	// A misspelt section would otherwise look as if all of it were removed.
	r.statsUnread = o["stats"] == nil && r.count > 0
	r.enumsUnread = o["enums"] == nil && r.count > 0

	r.types = map[string]*model.Type{}
	for _, n := range r.section(o, "enums", &r.enumsUnread) {
		if e := r.enum(n); e.Local {
			r.s.LocalEnums = append(r.s.LocalEnums, e)
		} else {
			r.s.Enums = append(r.s.Enums, e)
		}
	}
	for _, n := range r.items(o, "types") {
		r.s.Types = append(r.s.Types, r.extern(n))
	}
	r.events(r.items(o, "events"))
	for _, n := range r.items(o, "tables") {
		r.s.Tables = append(r.s.Tables, r.table(n))
	}
	r.checkRefs()
	checkWas(r, "table", r.s.Tables, func(t *model.Table) (model.Name, model.Decl) { return t.Name, t.Was })
	if len(r.s.LocalEnums) > 0 && !r.s.HasPaged() {
		e := r.s.LocalEnums[0]
		r.add(e.At, "enum %q is local, but no table is paged; remove its local: true", e.Name)
	}
	for _, n := range r.section(o, "stats", &r.statsUnread) {
		r.s.Stats = append(r.s.Stats, r.stat(n))
	}
	r.output(o["output"])
}

func (r *reader) section(o object, key string, unread *bool) []*yaml.Node {
	items := r.items(o, key)
	*unread = *unread || items == nil && o[key] != nil
	return items
}

func (r *reader) decl(o object) model.Decl {
	var d model.Decl
	d.Description = r.prose(o, "description")
	name, ok := r.text(o, "name")
	if !ok {
		return d
	}
	d.At = at(o["name"])
	switch guess := snake(name); {
	case isNull(o["name"]):
		r.add(d.At, "a name is missing; for the word null, write \"null\" with the quotes")
	case len(name) > maxName:
		r.add(d.At, "name %s is longer than %d characters; shorten it", quote(name), maxName)
	case namePattern.MatchString(name):
		d.Name = model.Name(name)
	case namePattern.MatchString(guess) && !strings.ContainsFunc(name, func(c rune) bool { return c > '~' }):
		r.add(d.At, "name %s is not snake_case; did you mean %q?", quote(name), guess)
	default:
		r.add(d.At, "name %s is not snake_case; start with a letter, and use only a-z, 0-9 and _", quote(name))
	}
	return d
}

func (r *reader) declareType(d model.Decl, t *model.Type) {
	name := string(d.Name)
	if isBuiltin(name) {
		r.add(d.At, "%q is a built-in type; choose another name", name)
	} else if name != "" && r.types[name] == nil { // checkSymbols reports duplicates
		r.types[name] = t
		r.typeNames = append(r.typeNames, name)
	}
}

func (r *reader) enum(n *yaml.Node) *model.Enum {
	o := r.object(n, "an enum", "name!", "description", "prefix", "local", "values!")
	e := &model.Enum{Decl: r.decl(o), Local: r.flag(o, "local")}
	e.Prefix = e.Name.Go()
	if prefix, ok := r.text(o, "prefix"); ok {
		if e.Prefix = prefix; prefix != "" && !exportedPattern.MatchString(prefix) {
			r.add(at(o["prefix"]), "prefix %s must be \"\" or start an exported Go name, such as %q", quote(prefix), e.Name.Go())
		}
	}
	for _, v := range r.someItems(o, "values") {
		value := object{"name": v}
		if v.Kind != yaml.ScalarNode {
			value = r.object(v, "a value", "name!", "description")
		}
		d := r.decl(value)
		e.Values = append(e.Values, d)
		r.enumsUnread = r.enumsUnread || d.Name == ""
	}
	if len(e.Values) > maxEnumValues {
		r.add(e.At, "enum %q has %d values, and the limit is %d; split it", e.Name, len(e.Values), maxEnumValues)
	}
	r.enumsUnread = r.enumsUnread || e.Name == "" || len(e.Values) == 0
	r.declareType(e.Decl, &model.Type{Enum: e})
	return e
}

func (r *reader) extern(n *yaml.Node) *model.Extern {
	before := r.count
	o := r.object(n, "a type", "name!", "description", "go!", "import", "ts", "ts_import")
	x := &model.Extern{Decl: r.decl(o), Import: r.importPath(o)}
	if name, ok := r.text(o, "go"); exportedPattern.MatchString(name) {
		x.Go = name
	} else if ok {
		r.add(at(o["go"]), "go must name an exported Go type, such as Duration, not %s; its package goes in \"import\"", quote(name))
	}
	// The type is declared after its shape is read, so shapes have no cycles.
	defer r.declareType(x.Decl, &model.Type{Extern: x})
	shape := o["ts"]
	switch {
	case o["ts_import"] != nil && shape != nil:
		r.add(at(o["ts_import"]), "a type takes \"ts\" or \"ts_import\", not both")
	case o["ts_import"] != nil:
		x.TSImport = r.tsModule(o)
	case shape == nil && r.count == before:
		r.add(at(n), "a type needs \"ts\" or \"ts_import\"")
	}
	if shape == nil || shape.Kind != yaml.MappingNode {
		x.Alias = r.fieldType(o, "ts", false)
		return x
	}
	if len(shape.Content) == 0 {
		r.add(at(shape), "ts is empty; add at least one field")
	}
	for _, e := range r.pairs(shape) {
		if !jsonKeyPattern.MatchString(e.key) {
			r.add(at(e.keyAt), "field %s must start with a letter, and use only letters, digits and _", quote(e.key))
		}
		x.Fields = append(x.Fields, &model.Field{Decl: model.Decl{Name: model.Name(e.key)}, Type: r.fieldType(object{"type": e.val}, "type", false)})
	}
	return x
}

func (r *reader) field(n *yaml.Node) *model.Field {
	o := r.object(n, "a field", "name!", "type!", "description", "optional")
	return &model.Field{Decl: r.decl(o), Type: r.fieldType(o, "type", true), Optional: r.flag(o, "optional")}
}

// events reads the events, each of which is a type for the fields of later ones
// and for nothing else. So no event can contain itself.
func (r *reader) events(items []*yaml.Node) {
	types, names := maps.Clone(r.types), r.typeNames
	for _, n := range items {
		e := r.event(n)
		r.s.Events = append(r.s.Events, e)
		if !isBuiltin(string(e.Name)) {
			r.declareType(e.Decl, &model.Type{Event: e})
		}
	}
	r.types, r.typeNames = types, names
}

func (r *reader) event(n *yaml.Node) *model.Event {
	o := r.object(n, "an event", "name!", "description", "batch", "plain", "fields")
	e := &model.Event{Decl: r.decl(o), Plain: r.flag(o, "plain")}
	switch r.choice(o, "batch", "public", "private", "none") {
	case "public":
		e.Batch = e.Name.Go() + "Batch"
	case "private":
		e.Batch = e.Name.Private() + "Batch"
	}
	for _, f := range r.items(o, "fields") {
		e.Fields = append(e.Fields, r.field(f))
	}
	return e
}

func (r *reader) stat(n *yaml.Node) *model.Stat {
	o := r.object(n, "a stat", "name!", "type!", "unit", "kind", "aggregate", "overlay", "from", "description")
	s := &model.Stat{Decl: r.decl(o), Type: r.statType(o), Aggregate: r.choice(o, "aggregate", "latest", "mean", "max", "sum")}
	s.Unit, s.Kind, s.Overlay = r.prose(o, "unit"), r.choice(o, "kind", "gauge", "counter"), r.flag(o, "overlay")
	if from, ok := r.text(o, "from"); fieldPathPattern.MatchString(from) {
		s.From = from
	} else if ok {
		r.add(at(o["from"]), "from must name a struct of the stats' package and its field, such as World.Mobs, not %s", quote(from))
	}
	notNumber := s.Type != nil && (s.Type.Enum != nil || s.Type.Builtin == "bool")
	switch {
	case notNumber && (s.Aggregate == "mean" || s.Aggregate == "sum"):
		r.add(at(o["aggregate"]), "a stat of type %s has no %s; use latest or max", s.Type, s.Aggregate)
	case notNumber && s.Kind == "counter":
		r.add(at(o["kind"]), "a stat of type %s cannot be a counter; use int or float", s.Type)
	case s.Kind == "counter" && s.Aggregate != "latest":
		r.add(at(o["aggregate"]), "a counter is already a total since the start, so it has no %s; remove the aggregate, or, for an amount in each frame, the kind", s.Aggregate)
	}
	r.statsUnread = r.statsUnread || s.Name == ""
	return s
}
