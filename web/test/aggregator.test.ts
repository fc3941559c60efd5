import { expect, test, vi } from "vitest";
import {
  STAT_CACHED_CHUNKS,
  STAT_COUNT,
  STAT_FRAME_TIME_MS,
  STAT_LOADED_THIS_TICK,
  STAT_PENDING_CHUNKS,
  STAT_STREAMING_STATE,
  STATS,
  StatsAggregator,
} from "../index.js";
import { frameWith } from "./frames.js";

test("streaming fields are the latest frame's, never an average", () => {
  const aggregator = new StatsAggregator();
  for (const [pending, state, loaded, cached] of [
    [300, 0, 4, 0],
    [200, 0, 4, 90],
    [12, 2, 1, 45],
  ] as const) {
    aggregator.push(
      frameWith({
        [STAT_PENDING_CHUNKS]: pending,
        [STAT_STREAMING_STATE]: state,
        [STAT_LOADED_THIS_TICK]: loaded,
        [STAT_CACHED_CHUNKS]: cached,
      }),
    );
  }
  expect(aggregator.digest()).toMatchObject({
    pendingChunks: 12,
    streamingState: "stalled",
    loadedThisTick: 1,
    cachedChunks: 45,
  });
});

test("frame time is the only numeric stat that is averaged", () => {
  const aggregator = new StatsAggregator();
  aggregator.push(new Float32Array(STAT_COUNT).fill(10));
  aggregator.push(new Float32Array(STAT_COUNT).fill(2));
  const digest = aggregator.digest();
  // Later stats may choose otherwise; these are the ones that the overlay shows.
  const shown = STATS.slice(0, 20).filter((stat) => stat.type === "int" || stat.type === "float");
  expect(shown.filter((stat) => digest?.[stat.key] !== 2).map((stat) => stat.name)).toEqual([
    "frame_time_ms",
  ]);
});

test("frame time and fps cover the window's frames and no older", () => {
  const aggregator = new StatsAggregator({ window: 3 });
  for (const ms of [500, 10, 40, 10]) aggregator.push(frameWith({ [STAT_FRAME_TIME_MS]: ms }));
  expect(aggregator.digest()).toMatchObject({ frameTimeMs: 20, fps: 50, worstFrameTimeMs: 40 });
});

test("an unknown frame time gives 0 fps", () => {
  expect(new StatsAggregator().push(frameWith({}))?.fps).toBe(0);
});

test("digests come four times a second, with no burst after a gap", () => {
  const aggregator = new StatsAggregator();
  const digestTimes = (from: number, frames: number) =>
    Array.from({ length: frames }, (_, i) => from + i * 16).filter((ms) =>
      aggregator.push(frameWith({}), ms),
    );
  expect(digestTimes(0, 625)).toHaveLength(40);
  expect(digestTimes(60_000, 20)).toEqual([60_000, 60_256]);
});

test("the sender may reuse its array", () => {
  const aggregator = new StatsAggregator();
  const frame = frameWith({ [STAT_PENDING_CHUNKS]: 7 });
  aggregator.push(frame);
  frame.fill(0);
  expect(aggregator.digest()?.pendingChunks).toBe(7);
});

test("a shorter frame leaves nothing of the longer one before it", () => {
  const aggregator = new StatsAggregator({ window: 1 });
  aggregator.push(new Float32Array(STAT_COUNT + 5).fill(3));
  aggregator.push([16]);
  expect(aggregator.digest()).toMatchObject({ frameTimeMs: 16, pendingChunks: 0 });
});

test("reset forgets every frame", () => {
  const aggregator = new StatsAggregator();
  aggregator.push(frameWith({ [STAT_FRAME_TIME_MS]: 100 }), 0);
  aggregator.reset();
  expect(aggregator.digest()).toBeUndefined();
  expect(aggregator.push(frameWith({ [STAT_FRAME_TIME_MS]: 10 }), 1)?.frameTimeMs).toBe(10);
});

test("senseless options are refused by name", () => {
  expect(() => new StatsAggregator({ window: 0 })).toThrow(/window is 0/);
  expect(() => new StatsAggregator({ intervalMs: Number.NaN })).toThrow(/intervalMs is NaN/);
});

test("a stat appended to the layout reaches the digest, aggregated as it asks", async () => {
  vi.resetModules();
  vi.doMock("../stats-layout.js", async (original) => {
    const layout = await original<typeof import("../stats-layout.js")>();
    return {
      ...layout,
      STAT_COUNT: STAT_COUNT + 1,
      STATS: [...STATS, { index: STAT_COUNT, key: "meshMs", aggregate: "max" }],
      decodeFrameStats: (frame: number[]) => ({
        ...layout.decodeFrameStats(frame),
        meshMs: frame[STAT_COUNT],
      }),
    };
  });
  const aggregator = new (await import("../aggregator.js")).StatsAggregator();
  for (const meshMs of [1, 9, 2]) aggregator.push([...frameWith({}), meshMs]);
  expect(aggregator.digest()).toMatchObject({ meshMs: 9 });
});
