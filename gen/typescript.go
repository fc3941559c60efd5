package gen

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

type tsFile struct {
	writer
	declared map[string]bool // the types that the schema names

	repeats, widens bool // the helpers that some earlier layout needs
}

// unused returns a name for a type of the generator's own. The schema's names
// come first, and none of them ends in an underscore.
func (w *tsFile) unused(name string) string {
	if w.declared[name] {
		return name + "_"
	}
	return name
}

// typeScript is the whole TypeScript output. own is of the tables' package.
func typeScript(s *model.Schema, own handWritten) []byte {
	readable := slices.DeleteFunc(slices.Clone(s.Tables), func(t *model.Table) bool { return !hasSnapshot(t, own) })
	w := tsFile{declared: map[string]bool{}}
	w.line("// %s", marker(s, s.Output.TypeScript))
	w.line("// biome-ignore-all format: statsgen cannot know a project's formatting rules.")
	if len(readable) > 0 {
		w.line(`/// <reference lib="es2020.bigint" />`) // for a project with an older target
	}
	w.imports(s)
	for _, e := range s.Enums {
		w.declared[e.Name.Go()] = true
		w.enum(e)
	}
	for _, x := range s.Types {
		w.declared[x.Name.Go()] = true
		w.extern(x)
	}
	for _, e := range s.Events {
		w.declared[e.Name.Go()] = true
		w.event(e)
	}
	if len(readable) > 0 {
		w.snapshots(readable)
	}
	if entities := slices.DeleteFunc(readable, func(t *model.Table) bool { return !t.Entities }); len(entities) > 0 {
		w.updates(entities)
	}
	if len(s.Stats) > 0 {
		w.stats(s.Stats)
	} else if !bytes.Contains(w.Bytes(), []byte("\nexport ")) {
		w.line("\nexport {};")
	}
	return w.Bytes()
}

// A backslash keeps text from ending the comment or starting a tag.
var tsDocEscaper = strings.NewReplacer("*/", `*\/`, "@", `\@`)

func (w *tsFile) doc(indent, text string) {
	switch lines := wrap(tsDocEscaper.Replace(text)); len(lines) {
	case 0:
	case 1:
		w.line("%s/** %s */", indent, lines[0])
	default:
		w.line("%s/**", indent)
		for _, l := range lines {
			w.line("%s * %s", indent, l)
		}
		w.line("%s */", indent)
	}
}

func (w *tsFile) decl(doc string) {
	w.blank()
	w.doc("", doc)
}

// tsString is a string literal. JSON's escapes are all valid in TypeScript.
func tsString[S ~string](s S) string {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return strings.ReplaceAll(string(quoted), "${", `$\u007b`)
}

// tsType is the type of what encoding/json writes for t.
func tsType(t *model.Type) string {
	switch {
	case t.Enum != nil:
		return t.Enum.Name.Go()
	case t.Extern != nil:
		return t.Extern.Name.Go()
	case t.Event != nil:
		return t.Event.Name.Go()
	case t.Elem != nil && t.Len == 0 && isByte(t.Elem):
		return "string | null" // base64
	case t.Elem != nil:
		elem := tsType(t.Elem)
		if t.Elem.Elem != nil {
			elem = "(" + elem + ")"
		}
		if t.Len == 0 {
			return "readonly " + elem + "[] | null"
		}
		return "readonly " + elem + "[]"
	case t.Builtin == "bool":
		return "boolean"
	case t.Builtin == "string" || t.Builtin == "error" || t.Ref != "":
		return "string"
	}
	return "number"
}

// isByte reports whether t is uint8 under any name. JSON has a slice of those as base64.
func isByte(t *model.Type) bool {
	for t.Extern != nil && t.Extern.Alias != nil {
		t = t.Extern.Alias
	}
	return t.Builtin == "uint8"
}

// maxTuple is the longest array that a plain event has as a tuple.
const maxTuple = 8

// plainType is tsType for a field of a plain event.
func plainType(t *model.Type) string {
	switch {
	case t.Elem == nil:
		return tsType(t)
	case t.Len == 0 && isByte(t.Elem):
		return "string"
	case t.Len > 0 && t.Len <= maxTuple:
		return "readonly [" + strings.Join(slices.Repeat([]string{plainType(t.Elem)}, t.Len), ", ") + "]"
	case t.Elem.Elem != nil:
		return "readonly (" + plainType(t.Elem) + ")[]"
	}
	return "readonly " + plainType(t.Elem) + "[]"
}

// imports brings in the types that other modules declare. It leaves out those
// that only tables use, since an unused import is an error under some options.
func (w *tsFile) imports(s *model.Schema) {
	names := map[string][]string{}
	use := func(t *model.Type) {
		if x := t.Leaf().Extern; x != nil && x.TSImport != "" {
			names[x.TSImport] = append(names[x.TSImport], x.Name.Go())
		}
	}
	for _, x := range s.Types {
		if x.Alias != nil {
			use(x.Alias)
		}
		for _, f := range x.Fields {
			use(f.Type)
		}
	}
	for _, e := range s.Events {
		for _, f := range e.Fields {
			use(f.Type)
		}
	}
	if len(names) > 0 {
		w.line("// biome-ignore-all assist/source/organizeImports: nor its order of imports.\n")
	}
	for _, module := range slices.Sorted(maps.Keys(names)) {
		slices.Sort(names[module])
		w.line("import type { %s } from %s;", strings.Join(slices.Compact(names[module]), ", "), tsString(module))
	}
}

func (w *tsFile) enum(e *model.Enum) {
	name := e.Name.Go()
	w.decl("The values of " + name + ", each at its number.")
	w.line("export const %s_VALUES = [", e.Name.Upper())
	for _, v := range e.Values {
		w.doc("  ", about(tsString(v.Name), v.Description, ""))
		w.line("  %s,", tsString(v.Name))
	}
	w.line("] as const;")
	w.decl(about(name, e.Description, ""))
	w.line("export type %s = (typeof %s_VALUES)[number];", name, e.Name.Upper())
}

func (w *tsFile) extern(x *model.Extern) {
	if x.TSImport != "" {
		return
	}
	name := x.Name.Go()
	w.decl(about(name, cmp.Or(x.Description, "is the JSON form of Go's "+x.Go+"."), ""))
	if x.Alias != nil {
		w.line("export type %s = %s;", name, tsType(x.Alias))
		return
	}
	w.line("export interface %s {", name)
	for _, f := range x.Fields {
		w.line("  readonly %s: %s;", f.Name, tsType(f.Type))
	}
	w.line("}")
}

func (w *tsFile) event(e *model.Event) {
	w.decl(about(e.Name.Go(), e.Description, ""))
	if len(e.Fields) == 0 {
		w.line("export type %s = { readonly [key: string]: never };", e.Name.Go())
		return
	}
	w.line("export interface %s {", e.Name.Go())
	for _, f := range e.Fields {
		optional := ""
		if f.Optional || f.Type.Builtin == "error" {
			optional = "?"
		}
		w.doc("  ", about(f.Name.Key(), f.Description, ""))
		if e.Plain {
			w.line("  %s%s: %s;", f.Name.Key(), optional, plainType(f.Type))
		} else {
			w.line("  readonly %s%s: %s;", f.Name.Key(), optional, tsType(f.Type))
		}
	}
	w.line("}")
}
