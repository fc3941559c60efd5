package gen

import (
	"fmt"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

// earlierLayout writes an item of openSnapshot's layouts, which upgrades a snapshot of l.
func (w *tsFile) earlierLayout(t *model.Table, l *model.Layout) {
	plan := upgradePlan(t, l)
	w.line("    {\n      hash: %s,\n      lists: [%s],", spellHash(l), spellWidths(layoutWidths(l), "[", "]"))
	if most := mostRows(plan); most > 0 {
		w.line("      mostRows: %d,\n      upgrade: (old, rows) => [", most)
	} else {
		w.line("      upgrade: (old) => [")
	}
	for _, s := range plan {
		w.line("        %s,", w.builtIn(w.section(s)))
	}
	w.line("      ],\n    },")
}

func (w *tsFile) section(s sectionSource) string {
	switch {
	case s.from != nil:
		w.widens = true
		to, convert := scalarOf(s.to).typedArray, ""
		if strings.HasPrefix(to, "Big") {
			convert = ", BigInt"
		}
		return fmt.Sprintf("widenSection(old(%d), %s, (all) => %s.from(all%s))", s.old, scalarOf(s.from).typedArray, to, convert)
	case s.old >= 0:
		return fmt.Sprintf("old(%d)", s.old)
	case len(s.pattern) > 0:
		w.repeats = true
		return fmt.Sprintf("repeatBytes([%s], rows)", spellBytes(s.pattern))
	case s.zeros > 0:
		return fmt.Sprintf("new Uint8Array(%d * rows)", s.zeros)
	}
	return "new Uint8Array(0)"
}

const tsRepeatBytes = `
function repeatBytes(pattern: number[], times: number): Uint8Array {
  const bytes = new Uint8Array(pattern.length * times);
  if (times > 0) bytes.set(pattern);
  for (let done = pattern.length; done < bytes.length; done *= 2) bytes.copyWithin(done, 0, done);
  return bytes;
}
`

const tsWidenSection = `
/** Reads a section as numbers of one kind, and returns the bytes of what convert makes of them. */
function widenSection<A>(
  section: Uint8Array,
  kind: { new (buffer: ArrayBuffer, start: number, length: number): A; BYTES_PER_ELEMENT: number },
  convert: (all: A) => { buffer: unknown },
): Uint8Array {
  const all = new kind(section.buffer as ArrayBuffer, section.byteOffset, section.length / kind.BYTES_PER_ELEMENT);
  return new Uint8Array(convert(all).buffer as ArrayBuffer);
}
`
