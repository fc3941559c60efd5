package gen

import (
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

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

	// Code that handles each aggregate by name is asked to handle sum only once its schema uses it.
	sum := ""
	if slices.ContainsFunc(stats, func(s *model.Stat) bool { return s.Aggregate == "sum" }) {
		sum = ` | "sum"`
	}
	description := w.unused("StatDescription")
	w.line(tsStatInfo, sum, description)
	w.decl("Every stat, at its index.")
	w.line("export const STATS: readonly (StatInfo & %s)[] = [", description)
	for i, s := range stats {
		values := valueNames(s)
		for i, v := range values {
			values[i] = tsString(v)
		}
		w.line("  {\n    index: %d,\n    name: %s,\n    key: %s,\n    type: %s,", i, tsString(s.Name), tsString(s.Name.Key()), tsString(s.Type.String()))
		w.line("    unit: %s,\n    description: %s,\n    aggregate: %s,", tsString(s.Unit), tsString(s.Description), tsString(s.Aggregate))
		w.line("    kind: %s,\n    overlay: %t,\n    values: [%s],\n  },", tsString(s.Kind), s.Overlay, strings.Join(values, ", "))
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
  readonly aggregate: "latest" | "mean" | "max"%s;
}

/** A stat of any schema. It is also the JSON of an element of Go's DescribeStats. */
export interface %s {
  readonly index: number;
  readonly name: string;
  readonly key: string;
  readonly type: string;
  readonly unit: string;
  readonly description: string;
  readonly aggregate: "latest" | "mean" | "max" | "sum";
  /** A counter is a total since the start. */
  readonly kind: "gauge" | "counter";
  /** Whether an overlay gives it a line. */
  readonly overlay: boolean;
  /** The values of its enum, each at its number. Other types have none. */
  readonly values: readonly string[];
}`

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
