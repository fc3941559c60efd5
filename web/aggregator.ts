import { type Pace, paceOf } from "./pace.js";
import { decodeFrameStats, type FrameStats, STAT_FRAME_TIME_MS, STATS } from "./stats-layout.js";
import { AGGREGATES, StatsWindow } from "./stats-window.js";

/** Every stat, aggregated as the schema says, and a few findings from the recent frames. */
export interface DiagnosticsDigest extends FrameStats {
  /** Frames a second at the mean frame time, or 0 if that is unknown. */
  fps: number;
  /** The longest of the recent frames. */
  worstFrameTimeMs: number;
  /** Whether loading keeps up. A `StatsAggregator` always sets it. */
  pace?: Pace;
}

export interface AggregatorOptions {
  /** The time between digests. The default is 250. */
  intervalMs?: number;
  /** How many of the latest frames a mean, a maximum or a sum covers. The default is 60. */
  window?: number;
}

/** Turns a packed frame for every tick into a digest four times a second. It starts no timer. */
export class StatsAggregator {
  readonly #intervalMs: number;
  readonly #frames: StatsWindow;
  #dueMs = Number.NEGATIVE_INFINITY;

  constructor({ intervalMs = 250, window }: AggregatorOptions = {}) {
    if (!(intervalMs >= 0)) throw new RangeError(`intervalMs is ${intervalMs}; it must be 0 or more`);
    this.#intervalMs = intervalMs;
    this.#frames = new StatsWindow(STATS, window);
  }

  /** Copies a frame, and returns a digest if one is due. The first frame gives one at once. */
  push(frame: ArrayLike<number>, nowMs: number = performance.now()): DiagnosticsDigest | undefined {
    this.#frames.push(frame);
    if (nowMs < this.#dueMs) return undefined;
    // Keep the beat, but do not make up for a long gap with a burst.
    const next = this.#dueMs + this.#intervalMs;
    this.#dueMs = next > nowMs ? next : nowMs + this.#intervalMs;
    return this.digest();
  }

  /** Returns the digest of the frames so far, due or not, or undefined if there is none. */
  digest(): DiagnosticsDigest | undefined {
    const times = this.#frames.series(STAT_FRAME_TIME_MS);
    if (times.length === 0) return undefined;
    const meanMs = AGGREGATES.mean(times);
    return {
      fps: meanMs > 0 ? 1000 / meanMs : 0,
      worstFrameTimeMs: AGGREGATES.max(times),
      pace: paceOf(this.#frames),
      ...decodeFrameStats(this.#frames.readings().map(({ value }) => value)),
    };
  }

  /** Forgets all frames, as after the engine restarts. */
  reset(): void {
    this.#frames.reset();
    this.#dueMs = Number.NEGATIVE_INFINITY;
  }
}
