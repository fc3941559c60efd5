package gen

import (
	"fmt"
	"hash/fnv"
	"path/filepath"
	"testing"
)

// The tests of package entities run the code that is generated from this schema.
const zoo = "../streaming/entities/internal/zoo/"

func TestTheTablesThatPackageEntitiesTestsAreFresh(t *testing.T) {
	wantFresh(t, zoo+"zoo.yaml")
}

// The widest table has more columns than JavaScript's operators have bits, and
// the enums take the names that the reader of updates uses.
func TestTheTypeScriptReaderOfUpdatesCopesWithTheWidestTableAndTakenNames(t *testing.T) {
	t.Parallel()
	text := "version: 1\noutput: {tables: &here {dir: ., package: a}, enums: *here, typescript: a.ts}\nenums:\n"
	for _, name := range []string{"map", "data_view", "object", "array", "uint8_array", "update_reader", "received_rows", "wide_row", "wide_table", "r", "c"} {
		text += fmt.Sprintf("  - {name: %s, values: [one, two]}\n", name)
	}
	text += `tables:
  - name: wide
    entities: true
    columns:
      - {name: id, type: uint64, key: true}
      - {name: pos, type: "[3]float64"}
`
	layout := fnv.New32a()
	fmt.Fprint(layout, "wide\npos:[3]float64\n")
	for i := 1; i < 60; i++ {
		fmt.Fprintf(layout, "c%d:uint8\n", i)
		text += fmt.Sprintf("      - {name: c%d, type: uint8}\n", i)
	}
	text += "      - {name: constructor, type: map}\n"
	fmt.Fprint(layout, "constructor:map\n")
	dir := newModule(t, "a")
	mustGenerate(t, filepath.Join(dir, "s.yaml"), text)
	writeFile(t, filepath.Join(dir, "zoo.ts"), readFile(t, zoo+"zoo.ts"))
	command(t, dir, nodeTool(t, "biome"), "check", "--error-on-warnings", "zoo.ts")
	tsc(t, dir, "es2020")

	writeFile(t, filepath.Join(dir, "main.js"), fmt.Sprintf(`import assert from "node:assert/strict";
import { WideTable_ } from "./a.js";
const update = (number, first, ...entries) => new Uint8Array([
  ...Buffer.from("SGU"), 1, ...new Uint8Array(new Uint32Array([%d, 18 + entries.length, number]).buffer), first, 0, ...entries,
]);
const table = new WideTable_();
table.applyUpdate(update(2 ** 32 - 1, 1, 2, 7, ...Array(7 + 24 + 60).fill(0)));
const row = table.rows.get(7n);
const set = (last) => [0x80, 0x80, 0x80, 0x80, 0xa0, 0x80, 0x80, 0x80, last]; // bit 33, and some from 56 on
table.applyUpdate(update(0, 0, 1, ...set(0x10), 9, 1));
assert.deepEqual([row.c1, row.c33, row.constructor], [0, 9, "two"]);
table.applyUpdate(update(1, 0, 1, ...set(0x10), 8, 200));
assert.equal(row.constructor, "one");
assert.throws(() => table.applyUpdate(update(2, 0, 1, ...set(0x20), 7)), /malformed/);
assert.equal(table.rows.get(7n), row);
`, layout.Sum32()))
	command(t, dir, "node", "main.js")
}
