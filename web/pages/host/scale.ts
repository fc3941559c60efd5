/** A picture should take about this long… */
const TARGET_MS = 28;
/** …and the scale stays while it takes between these. */
const FAST_MS = 18;
const SLOW_MS = 42;
/** A scene at rest is drawn once more, in about this time. */
const STILL_MS = 400;
/** Fewer pixels than this show nothing, however slow the device is. */
const MIN_PIXELS = 240 * 150;
/** The first pictures are no larger, so that a slow device is found out quickly. */
const FIRST_PIXELS = 640 * 400;
const MAX_GROWTH = 2;
/** One slow picture, as when a shader is compiled, is outvoted. */
const SAMPLES = 3;

/** Chooses how many pixels to draw, from the time that pictures take. It assumes a fixed time for each pixel. */
export class Scale {
  #pixels = FIRST_PIXELS;
  #msPerPixel = 0;
  #samples: number[] = [];

  /** The share of each side to draw while the scene moves, on a canvas of `full` pixels. */
  moving(full: number): number {
    return Math.min(Math.sqrt(this.#pixels / full), 1);
  }

  /** The same for a scene at rest. */
  still(full: number): number {
    if (this.#msPerPixel === 0) return this.moving(full);
    return Math.max(Math.min(Math.sqrt(STILL_MS / this.#msPerPixel / full), 1), this.moving(full));
  }

  /** Takes in how long a picture of a moving scene took. */
  measure(pixels: number, ms: number): void {
    this.#samples.push(ms / pixels);
    if (this.#samples.length < SAMPLES) return;
    this.#msPerPixel = this.#samples.sort((a, b) => a - b)[SAMPLES >> 1] ?? 0;
    this.#samples = [];
    const usual = this.#msPerPixel * pixels;
    if (usual >= FAST_MS && usual <= SLOW_MS) return;
    this.#pixels = Math.max(pixels * Math.min(TARGET_MS / usual, MAX_GROWTH), MIN_PIXELS);
  }
}
