import { beforeAll, expect, test } from "vitest";
import { checkStatsLayout, decodeFrameStats, MAP_MARKS, StatsAggregator } from "../index.js";
import { unpackFrames } from "../pages/diag/report.js";
import { goBuild, run } from "./go.js";

let go: { stats: Record<string, unknown>; frame: number[]; layout: number[]; marks: unknown };

beforeAll(async () => {
  const fixture = await goBuild("./web/test/fixture");
  go = JSON.parse((await run(fixture.path)).stdout);
  return fixture.remove;
});

/** Go writes FrameTimeMs where TypeScript writes frameTimeMs. */
function caseless(stats: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(stats).map(([name, value]) => [name.toLowerCase(), value]));
}

test("a frame packed by Go decodes to the same names and values", () => {
  expect(new Set(go.frame.slice(0, 27)).size, "different values").toBe(27);
  expect(checkStatsLayout(go.layout)).toBeUndefined();
  expect(caseless(decodeFrameStats(Float32Array.from(go.frame)))).toEqual(caseless(go.stats));
});

test("every stat that Go packs reaches the digest", () => {
  expect(caseless(new StatsAggregator().push(go.frame) ?? {})).toMatchObject(caseless(go.stats));
});

test("frames with appended stats still decode", () => {
  const longer = [...go.frame, 7, 8];
  expect(checkStatsLayout([...go.layout, 1, 2])).toBeUndefined();
  const wire = Buffer.from(Float32Array.from([...longer, ...longer]).buffer).toString("base64");
  const decoded = unpackFrames(wire, longer.length).map((frame) => caseless(decodeFrameStats(frame)));
  expect(decoded).toEqual([caseless(go.stats), caseless(go.stats)]);
});

test("a frame from before stats were appended still decodes", () => {
  expect(checkStatsLayout(go.layout.slice(0, 19))).toBeUndefined();
  expect(decodeFrameStats(go.frame.slice(0, 19))).toMatchObject({
    cameraChunkZ: go.stats.CameraChunkZ,
    budgetUsed: 0,
  });
});

test("another layout gets a message that names the first stat that differs", () => {
  const other = go.layout.map((hash, i) => (i < 10 ? hash : hash + 1));
  expect(checkStatsLayout(other)).toMatch(/index 10.*pending_chunks.*same schema/);
});

test("the map's marks have the same order, names and colours as Go's", () => {
  expect(MAP_MARKS).toEqual(go.marks);
});
