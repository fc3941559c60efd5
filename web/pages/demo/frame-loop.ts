const FRAME_MS = 1000 / 60;
/** A screen's refresh may come a little before the frame is due. */
const SLACK_MS = 3;

/**
 * Asks the engine for a frame only once the last has come and been drawn. So a slow page drops
 * frames and never falls behind, and the time that it gives the engine is the true time between pictures.
 */
export class FrameLoop {
  readonly #request: (elapsedMs: number) => void;
  readonly #draw: () => void;
  /** When the last frame was asked for, unless the tab has been hidden since. */
  #lastMs: number | undefined;
  #dueMs = 0;

  constructor(request: (elapsedMs: number) => void, draw: () => void) {
    this.#request = request;
    this.#draw = draw;
    document.addEventListener("visibilitychange", () => {
      this.#lastMs = undefined;
    });
  }

  /** Call it to start, and then whenever a frame has come. */
  next(): void {
    requestAnimationFrame((nowMs) => {
      // The budget is for a frame, so a faster screen must not speed up the stream.
      if (nowMs < this.#dueMs - SLACK_MS) return this.next();
      this.#dueMs = Math.max(this.#dueMs + FRAME_MS, nowMs);
      this.#request(nowMs - (this.#lastMs ?? nowMs - FRAME_MS));
      this.#lastMs = nowMs;
      this.#draw();
    });
  }
}
