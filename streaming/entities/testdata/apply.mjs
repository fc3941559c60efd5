// Applies the updates that typescript_test.go wrote, and compares the rows with the server's.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const dir = process.argv[2];
const { BeastsTable } = await import(pathToFileURL(join(dir, "zoo.js")));

// As Go's fmt spells a value.
const spell = (v) => (Array.isArray(v) ? `[${v.map(spell).join(" ")}]` : String(v));
const rowsOf = (table) =>
  Object.fromEntries([...table.rows].map(([key, { id, ...columns }]) => [key === id && id, Object.values(columns).map(spell).join("|")]));

const clients = new Map();
let compared = 0;
for (const { Client, Data, Rows, Words } of JSON.parse(readFileSync(join(dir, "steps.json"), "utf8"))) {
  if (!clients.has(Client)) clients.set(Client, new BeastsTable());
  const table = clients.get(Client);
  // A Buffer starts anywhere in its memory, and a WebSocket gives an ArrayBuffer.
  const bytes = Buffer.from(Data ?? "", "base64");
  const data = Client % 2 ? new Uint8Array(bytes).buffer : bytes;
  if (Words) {
    const before = rowsOf(table);
    assert.throws(() => table.applyUpdate(data), new RegExp(Words), bytes.toString("hex"));
    assert.deepEqual(rowsOf(table), before);
    continue;
  }
  table.applyUpdate(data);
  if (Rows) {
    assert.deepEqual(rowsOf(table), Rows);
    compared += table.rows.size;
  }
}
assert.ok(compared > 1000, `only ${compared} rows were compared`);
