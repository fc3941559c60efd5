package gen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

var tsUpdateGlobal = regexp.MustCompile(`\b(DataView|Map|Object)\b`)

// updates writes, for each table of entities, a class that applies its updates.
func (w *tsFile) updates(tables []*model.Table) {
	base, reader := w.unused("ReceivedRows"), w.unused("UpdateReader")
	source := tsUpdateGlobal.ReplaceAllStringFunc(w.builtIn(tsUpdates), func(name string) string {
		if w.declared[name] {
			return "globalThis." + name
		}
		return name
	})
	w.WriteString(fill(source, "BASE", base, "READER", reader, "MAGIC", updateMagic, "VERSION", updateVersion))
	for _, t := range tables {
		row, sent := w.unused(t.Name.Go()+"Row"), sentColumns(t)
		w.decl(fmt.Sprintf("An entity of the table %s, without the columns that are not sent.", t.Name))
		w.line("export interface %s {\n  readonly id: bigint;", row)
		for _, c := range sent {
			w.doc("  ", about(columnKey(t, c), c.Description, ""))
			w.line("  %s: %s;", columnKey(t, c), tsSentType(c.Type))
		}
		w.line("}")

		w.decl(fmt.Sprintf("The entities of the table %s that one viewer sees.", t.Name))
		w.line("export class %s extends %s<%s> {\n  constructor() {", w.unused(t.Name.Go()+"Table"), base, row)
		w.line("    super(%s, %s, [", tsString(t.Name), updateLayout(t))
		for _, c := range sent {
			w.line("      (r): { %s: %s[%q] } => ({ %[1]s: %[4]s }),", columnKey(t, c), row, columnKey(t, c), tsReadValue(c.Type))
		}
		w.line("    ]);\n  }\n}")
	}
}

// tsSentType is the type of a value that came in an update.
func tsSentType(t *model.Type) string {
	switch {
	case t.Len > 0 && t.Len <= maxTuple:
		return "[" + strings.Join(slices.Repeat([]string{tsSentType(t.Elem)}, t.Len), ", ") + "]"
	case t.Elem != nil:
		return tsSentType(t.Elem) + "[]"
	case strings.HasPrefix(scalarOf(t).typedArray, "Big"):
		return "bigint"
	}
	return tsType(t)
}

// tsReadValue is an expression of that type, which reads from r.
func tsReadValue(t *model.Type) string {
	switch {
	case t.Len > 0 && t.Len <= maxTuple:
		return "[" + strings.Join(slices.Repeat([]string{tsReadValue(t.Elem)}, t.Len), ", ") + "]"
	case t.Len > 0:
		return fmt.Sprintf("r.list(%d, () => %s)", t.Len, tsReadValue(t.Elem))
	case t.Elem != nil:
		return fmt.Sprintf("r.list(r.count(%d), () => %s)", leastSize(t.Elem), tsReadValue(t.Elem))
	case t.Builtin == "string":
		return "r.text()"
	case t.Builtin == "bool":
		return "r.byte() !== 0"
	case t.Enum != nil: // a value that this side is too old to know reads as the first, as in stats
		return fmt.Sprintf("%s_VALUES[r.byte()] ?? %[1]s_VALUES[0]", t.Enum.Name.Upper())
	}
	s := scalarOf(t)
	get, littleEndian := strings.TrimSuffix(s.typedArray, "Array"), ", true"
	if s.width == 1 {
		littleEndian = ""
	}
	return fmt.Sprintf("r.view.get%s(r.take(%d)%s)", get, s.width, littleEndian)
}

// TextDecoder is in every runtime, but its type is only in the DOM's and Node's libraries.
const tsUpdates = `
/** Reads the entries of an update, and throws at the first fault. */
class READER {
  readonly view: DataView;
  at = 17;
  private readonly name: string;
  private readonly bytes: Uint8Array;
  private decoder: { decode(bytes: Uint8Array): string } | undefined;

  constructor(name: string, bytes: Uint8Array) {
    this.name = name;
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  check(ok: boolean, why = "the update is malformed"): void {
    if (!ok) throw new Error(` + "`${this.name}: ${why}`" + `);
  }

  /** Passes over size bytes, and returns where they start. */
  take(size: number): number {
    this.check(size <= this.bytes.length - this.at);
    this.at += size;
    return this.at - size;
  }

  byte(): number {
    return this.view.getUint8(this.take(1));
  }

  varint(): number {
    let value = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      const byte = this.byte();
      value += (byte & 0x7f) * 2 ** shift;
      more = byte >= 0x80;
      this.check(shift < 64 && value < 2 ** 32);
    }
    return value;
  }

  /** Reads a set of columns, which may have more bits than a number holds, and returns those of all. */
  columns<C>(all: readonly C[]): C[] {
    const chosen: C[] = [];
    for (let shift = 0, more = true; more; shift += 7) {
      const byte = this.byte();
      chosen.push(...all.slice(shift, shift + 7).filter((_, bit) => (byte >> bit) & 1));
      more = byte >= 0x80;
      this.check(shift < 64 && (byte & 0x7f) < 2 ** Math.max(all.length - shift, 0));
    }
    return chosen;
  }

  /** Reads the length of a list whose items take at least so many bytes each. */
  count(least: number): number {
    const count = this.varint();
    this.check(count * least <= this.bytes.length - this.at);
    return count;
  }

  list<T>(length: number, item: () => T): T[] {
    return Array.from({ length }, item);
  }

  text(): string {
    const runtime = globalThis as unknown as {
      TextDecoder: new (label: string, options: object) => { decode(bytes: Uint8Array): string };
    };
    this.decoder ??= new runtime.TextDecoder("utf-8", { ignoreBOM: true });
    const start = this.take(this.count(1));
    return this.decoder.decode(this.bytes.subarray(start, this.at));
  }
}

/** A client's copy of a table of entities. */
class BASE<R extends { readonly id: bigint }> {
  /** The entities in view, by ID. Each stays the same object for as long as it is in view. */
  readonly rows = new Map<bigint, R>();
  /** The same, by the short number that updates call them by. */
  private readonly slots = new Map<number, R>();
  private number: number | undefined;
  private readonly name: string;
  private readonly layout: number;
  private readonly columns: readonly ((r: READER) => object)[];

  constructor(name: string, layout: number, columns: readonly ((r: READER) => object)[]) {
    this.name = name;
    this.layout = layout;
    this.columns = columns;
  }

  /**
   * Applies what one call of a server's Viewer.AppendUpdate wrote. Give it each of a viewer's
   * updates once, in order; the first replaces all rows. It throws for an update that is cut,
   * malformed, out of order or of another table, and then leaves the rows as they were.
   */
  applyUpdate(data: ArrayBuffer | Uint8Array): void {
    const bytes = ArrayBuffer.isView(data) ? data : new Uint8Array(data);
    const r = new READER(this.name, bytes);
    r.check([..."MAGIC"].every((c, i) => c.charCodeAt(0) === bytes[i]), "the data is not an update of entities");
    r.check(bytes.length >= 18, "the update is cut short");
    r.check(bytes[3] === VERSION, ` + "`the update has format ${bytes[3]}, and this code reads format VERSION; update statsgen`" + `);
    r.check(r.view.getUint32(4, true) === this.layout, "the update is of another table, or of this one with other columns; generate both sides from one schema");
    const size = r.view.getUint32(8, true);
    r.check(size === bytes.length, ` + "`the update should have ${size} bytes, but has ${bytes.length}`" + `);
    const number = r.view.getUint32(12, true);
    const first = bytes[16] === 1;
    r.check(first || this.number === (number - 1) >>> 0, "the update does not follow the last one that was applied; open a new viewer");
    r.check(first || bytes[16] === 0);

    const steps = this.read(r, first);
    if (first) {
      this.rows.clear();
      this.slots.clear();
    }
    this.number = number;
    for (const step of steps) step();
  }

  /** Checks every entry, and returns the steps that carry them out. */
  private read(r: READER, first: boolean): (() => void)[] {
    const steps: (() => void)[] = [];
    // What the entries so far have changed.
    const slots = new Map<number, R | undefined>();
    const present = new Map<bigint, boolean>();
    const usual = r.columns(this.columns);
    const values = (columns: typeof this.columns): object => Object.assign({}, ...columns.map((read) => read(r)));
    while (r.at < r.view.byteLength) {
      const head = r.varint();
      const kind = head & 3;
      const slot = head >>> 2;
      const held = first || slots.has(slot) ? slots.get(slot) : this.slots.get(slot);
      r.check((held === undefined) === (kind === 2));
      if (held === undefined) {
        const id = r.view.getBigUint64(r.take(8), true);
        r.check(id > 0 && !(present.get(id) ?? (!first && this.rows.has(id))));
        const row = { id, ...values(this.columns) } as R;
        slots.set(slot, row);
        present.set(id, true);
        steps.push(() => {
          this.slots.set(slot, row);
          this.rows.set(id, row);
        });
      } else if (kind === 3) {
        slots.set(slot, undefined);
        present.set(held.id, false);
        steps.push(() => {
          this.slots.delete(slot);
          this.rows.delete(held.id);
        });
      } else {
        const changed = values(kind === 0 ? usual : r.columns(this.columns));
        steps.push(() => Object.assign(held, changed));
      }
    }
    return steps;
  }
}
`
