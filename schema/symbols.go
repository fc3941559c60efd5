package schema

import (
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

// go vet holds methods with these names to the signatures of the standard library.
const wellKnownMethods = "GobDecode GobEncode MarshalJSON MarshalXML ReadByte ReadRune UnmarshalJSON UnmarshalXML UnreadByte UnreadRune WriteByte"

// scope is one namespace of the generated code.
type scope struct {
	language string
	owners   map[string]owner
}

// owner is the declaration behind an identifier. A zero one is the generator.
type owner struct {
	kind string
	model.Decl
}

func newScope(language, reserved string) scope {
	s := scope{language, map[string]owner{}}
	s.reserve(reserved)
	return s
}

func (s scope) reserve(ids string) {
	for id := range strings.FieldsSeq(ids) {
		s.owners[id] = owner{}
	}
}

// symbols finds declarations that would generate the same identifier. It must
// claim every name that package gen declares; the random schemas in gen's tests
// fail to compile when it does not. The exception is a name that gen gives up or
// changes when it is taken, so that no schema that was once valid is refused.
type symbols struct {
	*reader
	packages map[string]scope
	ts       scope
	reported map[model.Position]bool
}

func (y *symbols) claim(s scope, kind string, d model.Decl, ids ...string) {
	for _, id := range ids {
		first, taken := s.owners[id]
		switch {
		case d.Name == "" || y.reported[d.At]:
			return
		case !taken:
			s.owners[id] = owner{kind, d}
			continue
		case first.kind == "":
			y.add(d.At, "%s %q would be %s in %s, which the generated code needs itself; rename it", kind, d.Name, id, s.language)
		case first.kind == kind && first.Name == d.Name && kind != "value" && kind != "key" && kind != "table's column":
			y.add(d.At, "duplicate %s %q; the first is on line %d", kind, d.Name, first.At.Line)
		default:
			y.add(d.At, "%s %q and %s %q on line %d would both be %s in %s; rename one", kind, d.Name, first.kind, first.Name, first.At.Line, id, s.language)
		}
		y.reported[d.At] = true
	}
}

func (y *symbols) pkg(p model.Package) scope {
	if _, ok := y.packages[p.Dir]; !ok {
		y.packages[p.Dir] = newScope("Go", "")
	}
	return y.packages[p.Dir]
}

func (r *reader) checkSymbols() {
	y := &symbols{r, map[string]scope{}, newScope("TypeScript", ""), map[model.Position]bool{}}
	out := r.s.Output
	if len(r.s.Stats) > 0 {
		y.pkg(out.Stats).reserve("FrameStats StatCount StatsLayout")
		y.ts.reserve("ArrayLike FrameStats StatInfo STATS STATS_LAYOUT STAT_COUNT")
	}
	if len(r.s.Tables) > 0 {
		y.pkg(out.Tables).reserve("T") // the payload's type parameter
	}
	if r.s.HasPaged() {
		y.pkg(out.Tables).reserve("ChunkPos FullPageMask NewPageShape PageIndex PageKey PageMask PageShape PageSize")
	}
	y.enums()
	for _, e := range slices.Concat(out.Tables.Copies, r.s.LocalEnums) {
		y.goEnum(y.pkg(out.Tables), e)
	}
	y.externs()
	y.events()
	y.tables()
	fields, keys := newScope("Go", "Pack"), newScope("TypeScript", "")
	for _, s := range r.s.Stats {
		y.claim(fields, "stat", s.Decl, s.Name.Go())
		y.claim(keys, "stat", s.Decl, s.Name.Key())
		y.claim(y.pkg(out.Stats), "stat", s.Decl, "Stat"+s.Name.Go())
		y.claim(y.ts, "stat", s.Decl, "STAT_"+s.Name.Upper())
	}
}

func (y *symbols) enums() {
	for _, e := range y.s.Enums {
		y.goEnum(y.pkg(y.s.Output.Enums), e)
		y.claim(y.ts, "enum", e.Decl, e.Name.Go(), e.Name.Upper()+"_VALUES")
	}
}

func (y *symbols) goEnum(pkg scope, e *model.Enum) {
	y.claim(pkg, "enum", e.Decl, e.Name.Go(), e.Name.Private()+"Names")
	if e.Name == "" || y.reported[e.At] {
		return
	}
	values := newScope("Go", "")
	for _, v := range e.Values {
		y.claim(values, "enum value", v, string(v.Name))
		y.claim(pkg, "value", v, e.Prefix+v.Name.Go())
	}
}

func (y *symbols) externs() {
	for _, x := range y.s.Types {
		y.claim(y.ts, "type", x.Decl, x.Name.Go())
	}
	y.eachUse(func(user model.Package, _ model.Decl, t *model.Type) {
		// Two entries may give one Go type two shapes.
		if x := t.Extern; x != nil && x.Go != "" && (x.Import == "" || x.Import == user.Import) && y.pkg(user).owners[x.Go].kind != "type" {
			y.claim(y.pkg(user), "type", x.Decl, x.Go)
		}
	})
}

func (y *symbols) events() {
	pkg := y.pkg(y.s.Output.Events)
	for _, e := range y.s.Events {
		y.claim(pkg, "event", e.Decl, e.Name.Go())
		if e.Batch != "" {
			y.claim(pkg, "event", e.Decl, e.Batch)
		}
		y.claim(y.ts, "event", e.Decl, e.Name.Go())
		fields, keys := newScope("Go", "MarshalJSON UnmarshalJSON"), newScope("TypeScript", "")
		for _, f := range e.Fields {
			y.claim(fields, "field", f.Decl, f.Name.Go())
			y.claim(keys, "field", f.Decl, f.Name.Key())
		}
	}
}

func (y *symbols) tables() {
	for _, t := range y.s.Tables {
		if t.Paged {
			y.pagedSymbols(t)
			continue
		}
		y.claim(y.pkg(y.s.Output.Tables), "table", t.Decl, t.Name.Go(), t.Name.Go()+"Handle")
		methods := newScope("Go", "Add Clear Handle Len Remove Reserve Row "+wellKnownMethods)
		if private := t.Name.Private(); t.Entities {
			methods.reserve(model.EntityMethods)
			y.claim(y.pkg(y.s.Output.Tables), "table", t.Decl, private+"Shadow", private+"Received", private+"UpdateReader")
		}
		if t.Stable {
			methods.reserve("Live Rows")
		}
		if t.Payload {
			methods.reserve("Payload")
		}
		for _, c := range t.Columns {
			y.claim(methods, "column", c.Decl, c.Name.Go())
			if c.Key {
				y.claim(methods, "column", c.Decl, "By"+c.Name.Go(), "Set"+c.Name.Go())
			}
			if index := t.Name.Private() + c.Name.Go(); c.Key && t.Name != "" && !y.reported[t.At] {
				y.claim(y.pkg(y.s.Output.Tables), "key", c.Decl, index+"Index")
			}
		}
	}
}
