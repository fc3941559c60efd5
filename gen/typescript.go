package gen

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

type tsFile struct{ writer }

func typeScript(s *model.Schema) []byte {
	var w tsFile
	w.line("// %s", marker(s, s.Output.TypeScript))
	w.line("// biome-ignore-all format: statsgen cannot know a project's formatting rules.")
	for _, e := range s.Enums {
		w.enum(e)
	}
	for _, x := range s.Types {
		w.extern(x)
	}
	for _, e := range s.Events {
		w.event(e)
	}
	if len(s.Stats) > 0 {
		w.stats(s.Stats)
	} else if len(s.Enums)+len(s.Types)+len(s.Events) == 0 {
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
	case t.Elem != nil && t.Len == 0 && t.Elem.Builtin == "uint8":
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
	case t.Builtin == "string" || t.Builtin == "error":
		return "string"
	}
	return "number"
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
		if f.Type.Builtin == "error" {
			optional = "?"
		}
		w.doc("  ", about(f.Name.Key(), f.Description, ""))
		w.line("  readonly %s%s: %s;", f.Name.Key(), optional, tsType(f.Type))
	}
	w.line("}")
}

func (w *tsFile) stats(stats []*model.Stat) {
	w.blank()
	for i, s := range stats {
		w.doc("", aboutStat(s))
		w.line("export const STAT_%s = %d;", s.Name.Upper(), i)
	}
	w.decl("The length of a packed frame.")
	w.line("export const STAT_COUNT = %d;", len(stats))

	w.decl("Element i is a hash of the names and types of stats 0 to i.")
	w.line("export const STATS_LAYOUT: readonly number[] = [")
	for _, h := range layoutHashes(stats) {
		w.line("  %s,", h)
	}
	w.line("];")

	w.decl("The stats of one frame.")
	w.line("export interface FrameStats {")
	for _, s := range stats {
		w.doc("  ", aboutStat(s))
		w.line("  %s: %s;", s.Name.Key(), tsType(s.Type))
	}
	w.line("}")

	w.WriteString(tsStatInfo)
	w.decl("Every stat, at its index.")
	w.line("export const STATS: readonly StatInfo[] = [")
	for i, s := range stats {
		w.line("  {\n    index: %d,\n    name: %s,\n    key: %s,\n    type: %s,", i, tsString(s.Name), tsString(s.Name.Key()), tsString(s.Type.String()))
		w.line("    unit: %s,\n    description: %s,\n    aggregate: %s,\n  },", tsString(s.Unit), tsString(s.Description), tsString(s.Aggregate))
	}
	w.line("];")

	w.decl("Decodes a packed frame. Extra values are ignored. A stat that the frame lacks decodes as 0, false or its enum's first value, and so does an enum value that this file does not know.")
	w.line("export function decodeFrameStats(frame: ArrayLike<number>): FrameStats {\n  return {")
	for _, s := range stats {
		value := "frame[STAT_" + s.Name.Upper() + "] ?? 0"
		if e := s.Type.Enum; e != nil {
			value = e.Name.Upper() + "_VALUES[" + value + "] ?? " + tsString(e.Values[0].Name)
		} else if s.Type.Builtin == "bool" {
			value = "(" + value + ") !== 0"
		}
		w.line("    %s: %s,", s.Name.Key(), value)
	}
	w.line("  };\n}")
	w.WriteString(tsCheckLayout)
}

const tsStatInfo = `
/** What the schema says about one stat. */
export interface StatInfo {
  readonly index: number;
  /** Its name in the schema. */
  readonly name: string;
  readonly key: keyof FrameStats;
  /** "float", "int", "bool", or the name of an enum. */
  readonly type: string;
  readonly unit: string;
  readonly description: string;
  /** How to sum up several frames. */
  readonly aggregate: "latest" | "mean" | "max";
}
`

const tsCheckLayout = `
/**
 * Compares the other side's StatsLayout with this file's. It returns a message
 * if a stat that both have differs. Stats appended on either side are fine.
 */
export function checkStatsLayout(theirs: readonly number[]): string | undefined {
  const stat = STATS.find((s) => s.index < theirs.length && theirs[s.index] !== STATS_LAYOUT[s.index]);
  if (stat === undefined) {
    return undefined;
  }
  return ` + "`" + `stats layout mismatch at index ${stat.index}: this front end expects ${stat.name} (${stat.type}) there, but the other side has a different stat; generate both from the same schema` + "`" + `;
}
`
