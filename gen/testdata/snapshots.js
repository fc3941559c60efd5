// Run by TestTypeScriptReadsTheSnapshotsThatGoWrites, beside the files that it names.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { readBodiesSnapshot, readHerdSnapshot, readMobsSnapshot, readShapesSnapshot, readSitesSnapshot, TEAM_VALUES } from "./fixture.js";

const bytesOf = (name) => new Uint8Array(readFileSync(`${name}.bin`));
const jsonOf = (name) => JSON.parse(readFileSync(`${name}.json`, "utf8"));
const pair = (list, i) => [list[2 * i], list[2 * i + 1]];
const pairs = (list) => Array.from({ length: list.length / 2 }, (_, i) => pair(list, i));
const orNull = (list) => (list.length > 0 ? list : null);
const liveRows = (table) => Array.from({ length: table.rows }, (_, row) => row).filter(table.live);

function entities(table) {
  const { columns: c, hasKey } = table;
  return liveRows(table).map((row) => ({
    handle: table.handle(row),
    ...(hasKey.id[row] && { id: Number(c.id[row]) }),
    ...(hasKey.name[row] && { name: c.name[row] }),
    ...(hasKey.cell[row] && { cell: pair(c.cell, row) }),
    target: String(c.target[row]),
    home: String(c.home[row]),
    health: c.health[row],
    scale: pair(c.scale, row),
    team: TEAM_VALUES[c.team[row]],
    awake: c.awake[row] === 1,
    title: c.title[row],
    score: Number(c.score[row]),
    path: orNull(pairs(c.path[row])),
    tags: pair(c.tags, row).map(orNull),
  }));
}

for (const [name, read, link] of [
  ["mobs", readMobsSnapshot, "target"],
  ["sites", readSitesSnapshot, "home"],
]) {
  const bytes = bytesOf(name);
  const want = jsonOf(name);
  const table = read(bytes);
  assert.equal(want.length, 4);
  assert.deepEqual(entities(table), want);
  assert.deepEqual(entities(read(bytes.buffer)), want);
  assert.deepEqual(entities(read(Buffer.from([0, ...bytes]).subarray(1))), want);
  assert.equal(table.columns.scale.buffer, bytes.buffer);
  assert.ok(table.columns.scale instanceof Float32Array);

  const followed = liveRows(table).map((row) => table.handle(table.row(table.columns[link][row])));
  const linked = want.map((e) => (want.some((other) => other.handle === e[link]) ? e[link] : "0"));
  assert.deepEqual(followed, linked);
  assert.ok(linked.includes("0") && linked.some((handle) => handle !== "0"));
  assert.equal(table.row(want[1].handle), liveRows(table)[1]);
  assert.deepEqual([table.row("0"), table.row(2n ** 64n - 1n), table.live(-1), table.live(table.rows)], [-1, -1, false, false]);

  const refused = new RegExp(`^Error: ${name}: `);
  for (let i = 0; i < bytes.length; i++) {
    assert.throws(() => read(bytes.subarray(0, i)), refused);
    assert.throws(() => read(bytes.with(i, bytes[i] ^ (1 << i % 8))), refused);
  }
}
assert.throws(() => readMobsSnapshot(bytesOf("sites")), /of another table/);
assert.equal(readBodiesSnapshot(bytesOf("bodies")).columns.x.length, 0);

for (const schema of [1, 2, 3, 4, 5]) {
  const herd = readHerdSnapshot(bytesOf(`stored/herd.schema${schema}`));
  assert.deepEqual(herd.columns, {
    id: BigUint64Array.of(100n, 103n, 102n),
    name: ["Dolly", "Dolly", "Dolly"],
    team: new Uint8Array(3).fill(TEAM_VALUES.indexOf(schema > 1 ? "none" : "dark_blue")),
    leader: new BigUint64Array(3).fill(BigInt(herd.handle(0))),
    health: Int16Array.of(0, -30, -20),
    pos: Float64Array.of(0, -0.5, 3, -0.5, 2, -0.5),
    path: Array(3).fill(new Int32Array(0)),
  });
}

const shapes = readShapesSnapshot(bytesOf("shapes"));
const c = shapes.columns;
assert.deepEqual([c.i64[0], c.u[0]], [-(2n ** 63n) + 1n, 2n ** 32n - 1n]);
assert.deepEqual(
  liveRows(shapes).map((row) => ({
    handle: shapes.handle(row),
    ...Object.fromEntries(["i32", "i64", "u8", "u16", "u32", "u", "f64"].map((key) => [key, Number(c[key][row])])),
    grid: pair(pairs(Array.from(c.grid, Boolean)), row),
    pairs: orNull(pairs(c.pairs[row])),
    ragged: orNull(c.ragged[row].map((list) => orNull([...list]))),
    teams: orNull(Array.from(c.teams[row], (team) => TEAM_VALUES[team])),
  })),
  jsonOf("shapes"),
);
