package gen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

var tsGlobal = regexp.MustCompile(`\b(\w+Array|Array|ArrayBuffer|BigInt|Error|Math|Number)\b`)

// builtIn returns source in which JavaScript's own names mean what they usually
// do, although the schema may declare a type of the same name.
func (w *tsFile) builtIn(source string) string {
	return tsGlobal.ReplaceAllStringFunc(source, func(name string) string {
		if w.declared[name] {
			return "globalThis." + name
		}
		return name
	})
}

// snapshots writes a reader for each table, and the helpers that they use. Some
// compiler options refuse an unused function.
func (w *tsFile) snapshots(tables []*model.Table) {
	base := w.unused("TableSnapshot")
	w.WriteString(fill(w.builtIn(tsSnapshotType), "BASE", base))
	var hasSlice, hasString bool
	for _, t := range tables {
		w.snapshot(t, base)
		for _, c := range t.Columns {
			hasSlice, hasString = hasSlice || c.Type.HasSlice(), hasString || c.Type.Leaf().Builtin == "string"
		}
	}
	helpers := tsOpenSnapshot
	if hasSlice || hasString {
		helpers += tsSplitColumn
	}
	if hasString {
		helpers += tsDecodeStrings
	}
	if w.repeats {
		helpers += tsRepeatBytes
	}
	if w.widens {
		helpers += tsWidenSection
	}
	w.WriteString(fill(w.builtIn(helpers), "BASE", base, "UNKNOWN", unknownLayout, "MAGIC", snapshotMagic, "VERSION", snapshotVersion))
}

func (w *tsFile) snapshot(t *model.Table, base string) {
	typ := w.unused(t.Name.Go() + "Snapshot")
	if typ == base {
		typ += "__"
	}
	keys := slices.DeleteFunc(slices.Clone(t.Columns), func(c *model.Field) bool { return !c.Key })

	w.decl(fmt.Sprintf("A snapshot of the table %s.", t.Name))
	w.line("export interface %s extends %s {", typ, base)
	w.line("  /** By row. An array of n values takes n places for each row. */\n  readonly columns: {")
	for _, c := range t.Columns {
		w.doc("    ", about(columnKey(t, c), c.Description, ""))
		w.line("    readonly %s: %s;", columnKey(t, c), w.builtIn(tsColumnType(c.Type)))
	}
	w.line("  };")
	if len(keys) > 0 {
		w.line("  /** By row: 1 if its key has been set. */\n  readonly hasKey: {")
		for _, c := range keys {
			w.line("    readonly %s: %s;", columnKey(t, c), w.builtIn("Uint8Array"))
		}
		w.line("  };")
	}
	w.line("}")

	w.decl(fmt.Sprintf("Reads what Go's %s.MarshalBinary wrote, in any layout that the schema's lock records. It throws if that is damaged, or of another table or a later schema. The typed arrays share data's memory, unless data starts at an offset that 8 does not divide.", t.Name.Go()))
	w.line("export function read%sSnapshot(data: %s): %s {", t.Name.Go(), w.builtIn("ArrayBuffer | Uint8Array"), typ)
	w.line("  const { table, next } = openSnapshot(data, %s, %t, [", tsString(t.Name), t.Stable)
	w.line("    { hash: %s, lists: [%s] },", snapshotLayout(t), spellWidths(rowWidths(t), "[", "]"))
	for _, l := range t.Earlier {
		w.earlierLayout(t, l)
	}
	w.line("  ]);")
	w.line("  return {\n    ...table,")
	if len(keys) > 0 {
		w.line("    hasKey: {")
		for _, c := range keys {
			w.line("      %s: %s,", columnKey(t, c), w.builtIn("next(Uint8Array)"))
		}
		w.line("    },")
	}
	w.line("    columns: {")
	for _, c := range t.Columns {
		w.line("      %s: %s,", columnKey(t, c), w.builtIn(tsReadColumn(c.Type)))
	}
	w.line("    },\n  };\n}")
}

// flatten returns the type inside any arrays, and how many of it they hold.
func flatten(t *model.Type) (inner *model.Type, n int) {
	for n = 1; t.Len > 0; t = t.Elem {
		n *= t.Len
	}
	return t, n
}

// tsColumnType is the type of any number of values of type t, one after another.
func tsColumnType(t *model.Type) string {
	switch t, _ = flatten(t); {
	case t.Elem != nil:
		return tsColumnType(t.Elem) + "[]"
	case t.Builtin == "string":
		return "string[]"
	}
	return scalarOf(t).typedArray
}

// tsReadColumn is an expression of that type, which takes the column's sections in order.
func tsReadColumn(t *model.Type) string {
	switch t, _ = flatten(t); {
	case t.Elem != nil:
		inner, n := flatten(t.Elem)
		cut := "subarray"
		if strings.HasSuffix(tsColumnType(inner), "[]") {
			cut = "slice"
		}
		return fmt.Sprintf("splitColumn(next(Uint32Array), %d, %s, (all, from, to) => all.%s(from, to))", n, tsReadColumn(inner), cut)
	case t.Builtin == "string":
		return "decodeStrings(next(Uint32Array), next(Uint8Array))"
	}
	return "next(" + scalarOf(t).typedArray + ")"
}

const tsSnapshotType = `
/** What the snapshot of any table has. */
export interface BASE {
  /** The number of rows in each column. In a stable table, that includes the free ones. */
  readonly rows: number;
  /** Whether there is such a row, and it is not free. */
  live(row: number): boolean;
  /** A row's handle as JSON has it, or "0" if the row is not live. */
  handle(row: number): string;
  /** The row that a handle from JSON or from a ref column names, or -1 if there is none. */
  row(handle: string | bigint): number;
}
`

const tsOpenSnapshot = `
/** The XXH32 hash of the words from the fifth on. */
function snapshotSum(words: Int32Array): number {
  const p1 = 0x9e3779b1 | 0;
  const p2 = 0x85ebca77 | 0;
  const rotate = (h: number, bits: number) => (h << bits) | (h >>> (32 - bits));
  let a = 0x24234428;
  let b = p2;
  let c = 0;
  let d = 0x61c8864f;
  for (let i = 4; i < words.length; i += 4) {
    a = Math.imul(rotate((a + Math.imul(words[i] ?? 0, p2)) | 0, 13), p1);
    b = Math.imul(rotate((b + Math.imul(words[i + 1] ?? 0, p2)) | 0, 13), p1);
    c = Math.imul(rotate((c + Math.imul(words[i + 2] ?? 0, p2)) | 0, 13), p1);
    d = Math.imul(rotate((d + Math.imul(words[i + 3] ?? 0, p2)) | 0, 13), p1);
  }
  let h = (rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18) + words.byteLength - 16) | 0;
  h = Math.imul(h ^ (h >>> 15), p2);
  h = Math.imul(h ^ (h >>> 13), 0xc2b2ae3d | 0);
  return (h ^ (h >>> 16)) >>> 0;
}

/**
 * Checks a snapshot and cuts it into sections, which next returns in order. A list
 * has a width in bytes for each of its sections. All but its last hold lengths,
 * whose sum is the number of items in the next. An earlier layout has an upgrade,
 * which turns its sections into those of the present one.
 */
function openSnapshot(
  data: ArrayBuffer | Uint8Array,
  name: string,
  stable: boolean,
  layouts: { hash: number; lists: number[][]; mostRows?: number; upgrade?(old: (i: number) => Uint8Array, rows: number): Uint8Array[] }[],
) {
  const refuse = (why: string) => new Error(` + "`${name}: ${why}`" + `);
  let bytes = ArrayBuffer.isView(data) ? data : new Uint8Array(data);
  if (bytes.byteOffset % 8 !== 0) bytes = new Uint8Array(bytes);
  const { byteOffset, length } = bytes;
  const buffer = bytes.buffer as ArrayBuffer;
  if (![..."MAGIC"].every((c, i) => c.charCodeAt(0) === bytes[i])) throw refuse("the data is not a table's snapshot");
  if (length < 32) throw refuse("the snapshot is cut short");
  const [, version, sum, size, theirs = 0, rows = 0, idCount = 0, freeCount = 0] = new Uint32Array(buffer, byteOffset, 8);
  if (version !== VERSION) throw refuse(` + "`the snapshot has format ${version}, and this code reads format VERSION; update statsgen`" + `);
  if (size !== length) throw refuse(` + "`the snapshot should have ${size} bytes, but has ${length}`" + `);
  if (length % 16 !== 0 || sum !== snapshotSum(new Int32Array(buffer, byteOffset, length / 4))) {
    throw refuse("the snapshot is damaged: its checksum is wrong");
  }
  const layout = layouts.find(({ hash }) => hash === theirs);
  if (!layout) throw refuse(` + "`UNKNOWN ${(theirs + 2 ** 32).toString(16).slice(1)}`" + `);

  const stored: Uint8Array[] = [];
  let at = 32;
  [[4], [4], ...layout.lists].forEach((widths, list) => {
    let items = [idCount, freeCount][list] ?? rows;
    widths.forEach((width, level) => {
      const size = items * width;
      if (size > length - at) throw refuse("the snapshot is damaged: a column runs past its end");
      stored.push(bytes.subarray(at, at + size));
      if (level < widths.length - 1) items = new Uint32Array(buffer, byteOffset + at, size / 4).reduce((a, b) => a + b, 0);
      at += Math.ceil(size / 8) * 8;
    });
  });
  if (length - at >= 16) throw refuse("the snapshot is damaged: it goes on after its last column");
  if (rows > (layout.mostRows ?? rows)) throw refuse("the columns that the snapshot lacks would take over 2 GiB");
  const sections = layout.upgrade?.((i) => stored[i] ?? bytes, rows) ?? stored;
  function next<A>(kind: { new (buffer: ArrayBuffer, start: number, length: number): A; BYTES_PER_ELEMENT: number }): A {
    const section = sections.shift() ?? bytes;
    return new kind(section.buffer as ArrayBuffer, section.byteOffset, section.length / kind.BYTES_PER_ELEMENT);
  }

  const generations = next(Uint32Array);
  next(Uint32Array); // the free list, which only a writer needs
  const ids = stable ? undefined : next(Uint32Array);
  const idOf = (row: number) => (ids ? (ids[row] ?? -1) : row);
  const generation = (row: number) => (row < rows && generations[idOf(row)]) || 0;
  let rowsByID: Int32Array | undefined;
  const rowOf = (id: number) => {
    if (!ids) return id;
    if (!rowsByID) {
      rowsByID = new Int32Array(idCount).fill(-1);
      for (let row = 0; row < rows; row++) rowsByID[idOf(row)] = row;
    }
    return rowsByID[id] ?? -1;
  };
  const table: BASE = {
    rows,
    live: (row) => generation(row) % 2 === 1,
    handle: (row) => (table.live(row) ? ((BigInt(generation(row)) << BigInt(32)) + BigInt(idOf(row))).toString() : "0"),
    row(handle) {
      const row = rowOf(Number(BigInt.asUintN(32, BigInt(handle))));
      return table.live(row) && generation(row) === Number(BigInt(handle) >> BigInt(32)) ? row : -1;
    },
  };
  return { table, next };
}
`

const tsSplitColumn = `
/** Cuts all into one part for each length. An item takes stride places. */
function splitColumn<A, P>(lengths: Uint32Array, stride: number, all: A, cut: (all: A, from: number, to: number) => P): P[] {
  let to = 0;
  return Array.from(lengths, (length) => {
    to += length * stride;
    return cut(all, to - length * stride, to);
  });
}
`

// TextDecoder is in every runtime, but its type is only in the DOM's and Node's libraries.
const tsDecodeStrings = `
function decodeStrings(lengths: Uint32Array, bytes: Uint8Array): string[] {
  const runtime = globalThis as unknown as {
    TextDecoder: new (label: string, options: object) => { decode(bytes: Uint8Array): string };
  };
  const decoder = new runtime.TextDecoder("utf-8", { ignoreBOM: true });
  return splitColumn(lengths, 1, bytes, (all, from, to) => decoder.decode(all.subarray(from, to)));
}
`
