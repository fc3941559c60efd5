import type { IdleClock } from "./idle-clock.js";
import type { Size, ToPage } from "./protocol.js";
import { Scale } from "./scale.js";

/** A scene that has not changed for this long is at rest. */
const REST_MS = 500;
/** On a device quicker than this a picture may start before the last is done. On a slower one that only adds lag. */
const OVERLAP_MS = 34;
/** With no GPU the worker itself waits for each picture. A pause after a slow one lets streaming go on. */
const CRAWL_MS = 100;
const PAUSE_SHARE = 1 / 3;
const MAX_PAUSE_MS = 250;
const POLL_MS = 2;

/** A picture that the device is still working on. */
interface Pending {
  fence: WebGLSync | null;
  startMs: number;
  /** The idle clock's time at the start. */
  startIdleMs: number;
  pixels: number;
  still: boolean;
}

/**
 * Decides when a picture is drawn, and at what size. WebGL's calls return before their work is done,
 * so a fence tells how long it took. The canvas itself shrinks on a slow device, and the page stretches it.
 */
export class Pictures {
  /** How long the last picture of a moving scene took. */
  lastMs = 0;
  readonly #canvas: OffscreenCanvas;
  readonly #idle: IdleClock;
  readonly #post: (message: ToPage) => void;
  readonly #scale = new Scale();
  #size: Size = { width: 1, height: 1 };
  #pending: Pending[] = [];
  #lost = false;
  /** What the canvas shows: an old scene, the present one as it was drawn in motion, or that drawn at rest. */
  #shown: "old" | "moving" | "still" = "old";
  #changedMs = 0;
  #startMs = 0;
  #doneMs = 0;
  #doneIdleMs = 0;

  constructor(canvas: OffscreenCanvas, idle: IdleClock, post: (message: ToPage) => void) {
    this.#canvas = canvas;
    this.#idle = idle;
    this.#post = post;
    canvas.addEventListener("webglcontextlost", () => this.#setLost(true));
    canvas.addEventListener("webglcontextrestored", () => this.#setLost(false));
  }

  get aspect(): number {
    return this.#size.width / this.#size.height;
  }

  resize({ width, height }: Size): void {
    this.#size = { width: Math.max(width, 1), height: Math.max(height, 1) };
    this.#change();
  }

  /** Returns whether to draw now, on a canvas that then has the right size. */
  begin(changed: boolean, visible: boolean): boolean {
    if (changed) this.#change();
    if (this.#isBusy() || this.#lost || !visible) return false;
    const full = this.#size.width * this.#size.height;
    const [moving, still] = [this.#scale.moving(full), this.#scale.still(full)];
    this.#startMs = performance.now();
    if (this.#shown === "old") {
      this.#shown = "moving";
      this.#fit(moving);
      return true;
    }
    if (this.#shown === "still" || still === moving || this.#startMs - this.#changedMs < REST_MS)
      return false;
    this.#shown = "still";
    this.#fit(still);
    return true;
  }

  /** Call it when the picture that `begin` allowed has been drawn. */
  end(): void {
    // The renderer has made the context by now, with the attributes that it wants.
    const gl = this.#canvas.getContext("webgl2");
    if (!gl) return;
    this.#pending.push({
      fence: gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0),
      startMs: this.#startMs,
      startIdleMs: this.#idle.now(),
      pixels: this.#canvas.width * this.#canvas.height,
      still: this.#shown === "still",
    });
    gl.flush();
    if (this.#pending.length === 1) this.#poll(gl);
  }

  #isBusy(): boolean {
    if (this.lastMs > 0 && this.lastMs < OVERLAP_MS) return this.#pending.length > 1;
    const pauseMs = this.lastMs > CRAWL_MS ? Math.min(this.lastMs * PAUSE_SHARE, MAX_PAUSE_MS) : 0;
    return this.#pending.length > 0 || performance.now() < this.#doneMs + pauseMs;
  }

  #change(): void {
    this.#shown = "old";
    this.#changedMs = performance.now();
  }

  #fit(scale: number): void {
    for (const side of ["width", "height"] as const) {
      const pixels = Math.max(Math.round(this.#size[side] * scale), 1);
      if (this.#canvas[side] !== pixels) this.#canvas[side] = pixels;
    }
  }

  #poll(gl: WebGL2RenderingContext): void {
    const [first] = this.#pending;
    if (!first?.fence || gl.isContextLost()) {
      this.#pending = [];
      return;
    }
    if (gl.getSyncParameter(first.fence, gl.SYNC_STATUS) === gl.SIGNALED) {
      gl.deleteSync(first.fence);
      this.#pending.shift();
      this.#measure(first);
    }
    if (this.#pending.length > 0) setTimeout(() => this.#poll(gl), POLL_MS);
  }

  #measure({ startMs, startIdleMs, pixels, still }: Pending): void {
    const [freeMs, freeIdleMs] = [this.#doneMs, this.#doneIdleMs];
    this.#doneMs = performance.now();
    this.#doneIdleMs = this.#idle.now();
    if (still) return;
    this.lastMs = Math.max(this.#doneMs - Math.max(startMs, freeMs), 1);
    // Only the wait for the device counts: fewer pixels do not help a game that is busy streaming.
    this.#scale.measure(pixels, Math.max(this.#doneIdleMs - Math.max(startIdleMs, freeIdleMs), 1));
    this.#post({ type: "scale", scale: this.#scale.moving(this.#size.width * this.#size.height) });
  }

  #setLost(lost: boolean): void {
    this.#lost = lost;
    this.#pending = [];
    this.#change();
    this.#post({ type: "context", lost });
  }
}
