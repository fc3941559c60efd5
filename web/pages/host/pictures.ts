import type { Size, ToPage } from "./protocol.js";
import { Scale } from "./scale.js";

/** A scene that has not changed for this long is at rest. */
const REST_MS = 500;
/** On a device quicker than this a picture may start before the last is done. On a slower one that only adds lag. */
const OVERLAP_MS = 34;
const POLL_MS = 2;

/** A picture that the device is still working on. */
interface Pending {
  fence: WebGLSync | null;
  startMs: number;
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

  constructor(canvas: OffscreenCanvas, post: (message: ToPage) => void) {
    this.#canvas = canvas;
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
    const busy = this.#pending.length >= (this.lastMs > 0 && this.lastMs < OVERLAP_MS ? 2 : 1);
    if (busy || this.#lost || !visible) return false;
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
      pixels: this.#canvas.width * this.#canvas.height,
      still: this.#shown === "still",
    });
    gl.flush();
    if (this.#pending.length === 1) this.#poll(gl);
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

  #measure({ startMs, pixels, still }: Pending): void {
    const nowMs = performance.now();
    const ms = Math.max(nowMs - Math.max(startMs, this.#doneMs), 1);
    this.#doneMs = nowMs;
    if (still) return;
    this.lastMs = ms;
    this.#scale.measure(pixels, ms);
    this.#post({ type: "scale", scale: this.#scale.moving(this.#size.width * this.#size.height) });
  }

  #setLost(lost: boolean): void {
    this.#lost = lost;
    this.#pending = [];
    this.#change();
    this.#post({ type: "context", lost });
  }
}
