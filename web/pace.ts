import {
  STAT_CACHED_CHUNKS,
  STAT_FRAME_TIME_MS,
  STAT_LOADED_CHUNKS,
  STAT_LOADED_THIS_TICK,
  STAT_PENDING_CHUNKS,
} from "./stats-layout.js";
import { AGGREGATES, type StatsWindow } from "./stats-window.js";

/**
 * Whether loading keeps up with the loaders. The stream's state cannot tell: while anybody moves
 * it is Loading, whether the chunks come in time or not.
 */
export type Pace = "keeping_up" | "catching_up" | "behind";

/** A stream keeps up while no more than this share of the chunks within a radius is missing… */
const MAX_MISSING_SHARE = 0.2;
/** …and they wait no longer than this. */
const MAX_WAIT_MS = 1000;
/** A stream is catching up while this share of its loads goes to shrinking what is pending. */
const MIN_GAIN = 0.25;

const { mean, sum } = AGGREGATES;

/** Judges the engine's stats over a window that holds a frame or more. */
export function paceOf(frames: StatsWindow): Pace {
  const pending = frames.series(STAT_PENDING_CHUNKS);
  const loads = sum(frames.series(STAT_LOADED_THIS_TICK));
  if (pending.at(-1) === 0) return "keeping_up";

  const missing = mean(pending);
  const present = mean(frames.series(STAT_LOADED_CHUNKS)) - mean(frames.series(STAT_CACHED_CHUNKS));
  const waitMs = (missing / loads) * sum(frames.series(STAT_FRAME_TIME_MS));
  const quick = pending.includes(0) || waitMs <= MAX_WAIT_MS;
  if (quick && missing <= MAX_MISSING_SHARE * (missing + present)) return "keeping_up";

  // The halves' means are half a window apart, and steadier than its two ends.
  const half = Math.ceil(pending.length / 2);
  const gained = 2 * (mean(pending.slice(0, half)) - mean(pending.slice(-half)));
  return loads > 0 && gained >= MIN_GAIN * loads ? "catching_up" : "behind";
}
