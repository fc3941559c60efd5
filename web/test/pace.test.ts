import { expect, test } from "vitest";
import {
  STAT_CACHED_CHUNKS,
  STAT_FRAME_TIME_MS,
  STAT_LOADED_CHUNKS,
  STAT_LOADED_THIS_TICK,
  STAT_PENDING_CHUNKS,
  StatsAggregator,
} from "../index.js";
import { frameWith } from "./frames.js";

/** A second of frames, in which `visible` chunks lie within a radius and 5,000 more are in memory. */
function paceOf(visible: number, loads: number, pending: (frame: number) => number) {
  const aggregator = new StatsAggregator();
  for (let frame = 0; frame < 60; frame++) {
    aggregator.push(
      frameWith({
        [STAT_FRAME_TIME_MS]: 1000 / 60,
        [STAT_PENDING_CHUNKS]: pending(frame),
        [STAT_LOADED_THIS_TICK]: loads,
        [STAT_CACHED_CHUNKS]: 5000,
        [STAT_LOADED_CHUNKS]: 5000 + visible - pending(frame),
      }),
    );
  }
  return aggregator.digest()?.pace;
}

test.each([
  ["a crowd that always has a few loads under way", 100_000, 50, () => 200, "keeping_up"],
  ["a player who has just crossed a border", 49, 0, (frame: number) => (frame < 59 ? 0 : 7), "keeping_up"],
  ["a first fill that has just ended", 343, 6, (frame: number) => Math.max(343 - 6 * frame, 0), "keeping_up"],
  ["a long first fill", 20_000, 4, (frame: number) => 15_000 - 4 * frame, "catching_up"],
  ["a flight that outruns a quick source", 49, 2, () => 40, "behind"],
  ["a small share that waits ten seconds", 100_000, 1, () => 600, "behind"],
  ["a backlog that grows", 1000, 4, (frame: number) => 300 + frame, "behind"],
  ["loads that never come", 1000, 0, () => 5, "behind"],
])("the pace of %s", (_name, visible, loads, pending, want) => {
  expect(paceOf(visible, loads, pending)).toBe(want);
});
