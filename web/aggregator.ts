import {
  decodeFrameStats,
  type FrameStats,
  STAT_COUNT,
  STAT_FRAME_TIME_MS,
  STATS,
  type StatInfo,
} from "./stats-layout.js";

/** Every stat, aggregated as the schema says, and two figures from the recent frame times. */
export interface DiagnosticsDigest extends FrameStats {
  /** Frames a second at the mean frame time, or 0 if that is unknown. */
  fps: number;
  /** The longest of the recent frames. */
  worstFrameTimeMs: number;
}

export interface AggregatorOptions {
  /** The time between digests. The default is 250. */
  intervalMs?: number;
  /** How many of the latest frames a mean or a maximum covers. The default is 60. */
  window?: number;
}

/** Turns a packed frame for every tick into a digest four times a second. It starts no timer. */
export class StatsAggregator {
  readonly #intervalMs: number;
  readonly #window: number;
  readonly #ring: Float32Array;
  #pushed = 0;
  #dueMs = Number.NEGATIVE_INFINITY;

  constructor({ intervalMs = 250, window = 60 }: AggregatorOptions = {}) {
    if (!(intervalMs >= 0)) throw new RangeError(`intervalMs is ${intervalMs}; it must be 0 or more`);
    if (!Number.isInteger(window) || window < 1) {
      throw new RangeError(`window is ${window}; it must be a whole number of frames, 1 or more`);
    }
    this.#intervalMs = intervalMs;
    this.#window = window;
    this.#ring = new Float32Array(window * STAT_COUNT);
  }

  /** Copies a frame, and returns a digest if one is due. The first frame gives one at once. */
  push(frame: ArrayLike<number>, nowMs: number = performance.now()): DiagnosticsDigest | undefined {
    const start = (this.#pushed++ % this.#window) * STAT_COUNT;
    for (let i = 0; i < STAT_COUNT; i++) this.#ring[start + i] = frame[i] ?? 0;
    if (nowMs < this.#dueMs) return undefined;
    // Keep the beat, but do not make up for a long gap with a burst.
    const next = this.#dueMs + this.#intervalMs;
    this.#dueMs = next > nowMs ? next : nowMs + this.#intervalMs;
    return this.digest();
  }

  /** Returns the digest of the frames so far, due or not, or undefined if there is none. */
  digest(): DiagnosticsDigest | undefined {
    if (this.#pushed === 0) return undefined;
    const meanMs = this.#aggregate(STAT_FRAME_TIME_MS, "mean");
    return {
      fps: meanMs > 0 ? 1000 / meanMs : 0,
      worstFrameTimeMs: this.#aggregate(STAT_FRAME_TIME_MS, "max"),
      ...decodeFrameStats(STATS.map((stat) => this.#aggregate(stat.index, stat.aggregate))),
    };
  }

  /** Forgets all frames, as after the engine restarts. */
  reset(): void {
    this.#pushed = 0;
    this.#dueMs = Number.NEGATIVE_INFINITY;
  }

  #aggregate(index: number, how: StatInfo["aggregate"]): number {
    const value = (row: number) => this.#ring[row * STAT_COUNT + index] ?? 0;
    if (how === "latest") return value((this.#pushed - 1) % this.#window);
    const rows = Math.min(this.#pushed, this.#window);
    let sum = 0;
    let max = Number.NEGATIVE_INFINITY;
    for (let row = 0; row < rows; row++) {
      sum += value(row);
      max = Math.max(max, value(row));
    }
    return how === "mean" ? sum / rows : max;
  }
}
