import type { StatDescription } from "./stats-layout.js";

/** One stat and its value over the latest frames. A bool is 0 or 1, and an enum its value's number. */
export interface StatReading {
  stat: StatDescription;
  value: number;
}

/**
 * Keeps the latest frames of any schema's stats, and sums them up as that schema says. Give it the
 * `STATS` that statsgen wrote for your game.
 */
export class StatsWindow {
  readonly #stats: readonly StatDescription[];
  readonly #size: number;
  readonly #ring: Float64Array;
  #pushed = 0;

  /** `window` is how many of the latest frames a mean, a maximum or a sum covers. */
  constructor(stats: readonly StatDescription[], window = 60) {
    if (!Number.isInteger(window) || window < 1) {
      throw new RangeError(`window is ${window}; it must be a whole number of frames, 1 or more`);
    }
    this.#stats = stats;
    this.#size = window;
    this.#ring = new Float64Array(window * stats.length);
  }

  /** Copies a frame. Values that it lacks count as 0, and extra ones are ignored. */
  push(frame: ArrayLike<number>): void {
    const width = this.#stats.length;
    const start = (this.#pushed++ % this.#size) * width;
    for (let i = 0; i < width; i++) this.#ring[start + i] = frame[i] ?? 0;
  }

  /** Returns one stat's value in each kept frame, oldest first. */
  series(index: number): number[] {
    const count = Math.min(this.#pushed, this.#size);
    const row = (i: number) => (this.#pushed - count + i) % this.#size;
    return Array.from({ length: count }, (_, i) => this.#ring[row(i) * this.#stats.length + index] ?? 0);
  }

  /** Returns a reading of every stat, or none before the first frame. */
  readings(): StatReading[] {
    if (this.#pushed === 0) return [];
    // A counter is a running total already, so only its latest value means anything.
    const how = (stat: StatDescription) => AGGREGATES[stat.kind === "counter" ? "latest" : stat.aggregate];
    return this.#stats.map((stat) => ({ stat, value: how(stat)(this.series(stat.index)) }));
  }

  /** Forgets all frames. */
  reset(): void {
    this.#pushed = 0;
  }
}

const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);

export const AGGREGATES: Record<StatDescription["aggregate"], (values: readonly number[]) => number> = {
  latest: (values) => values.at(-1) ?? 0,
  sum,
  mean: (values) => sum(values) / values.length,
  max: (values) => values.reduce((most, value) => Math.max(most, value), Number.NEGATIVE_INFINITY),
};
