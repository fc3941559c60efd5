import { type Reply, startHelper } from "./helper.js";
import { IdleClock } from "./idle-clock.js";
import { InputState } from "./input-state.js";
import { Pictures } from "./pictures.js";
import type { Frame, GameMessage, Start, ToPage, ToWorker } from "./protocol.js";

/** A frame comes after this long even if the screen is not refreshed, so that a slow device streams as fast. */
const LATE_MS = 25;
/** The longest frame that a game is told of, and the length of one in a hidden tab. */
const LONGEST_MS = 250;

type FrameListener = (frameJSON: string, messages: GameMessage[]) => void;

/** What internal/webhost calls, as the worker's global `webhost`. */
export class Bridge {
  readonly canvas: OffscreenCanvas;
  readonly address: string;
  readonly processors = navigator.hardwareConcurrency || 1;
  /** It is set before Go starts. */
  module: WebAssembly.Module = {};
  readonly #pictures: Pictures;
  readonly #idle = new IdleClock();
  readonly #input = new InputState();
  #messages: GameMessage[] = [];
  #hidden = false;
  #listener: FrameListener | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #awaitsRefresh = false;
  #lastMs: number | undefined;

  constructor({ canvas, address }: Start, post: (message: ToPage) => void) {
    this.canvas = canvas;
    this.address = address;
    this.#pictures = new Pictures(canvas, this.#idle, post);
  }

  receive(message: ToWorker): void {
    if (message.type === "size") this.#pictures.resize(message);
    else if (message.type === "visibility") this.#hidden = message.hidden;
    else if (message.type === "game") this.#messages.push(message);
    else this.#input.add(message);
  }

  /** Calls the listener once, when the next frame is due. */
  requestFrame(listener: FrameListener): void {
    this.#listener = listener;
    this.#timer = setTimeout(() => this.#frame(), this.#hidden ? LONGEST_MS : LATE_MS);
    if (this.#awaitsRefresh) return;
    this.#awaitsRefresh = true;
    requestAnimationFrame(() => {
      this.#awaitsRefresh = false;
      this.#frame();
    });
  }

  beginPicture(changed: boolean): boolean {
    return this.#pictures.begin(changed, !this.#hidden);
  }

  endPicture(): void {
    this.#pictures.end();
  }

  startHelper(hear: (reply: Reply) => void): (request: Uint8Array) => void {
    return startHelper(this.module, (reply) => this.#idle.during(() => hear(reply)));
  }

  #frame(): void {
    const [listener, messages, nowMs] = [this.#listener, this.#messages, performance.now()];
    if (!listener) return;
    const ms = nowMs - (this.#lastMs ?? nowMs);
    const elapsedMs = Math.min(ms, LONGEST_MS);
    clearTimeout(this.#timer);
    this.#listener = undefined;
    this.#messages = [];
    this.#lastMs = nowMs;
    const frame: Frame = {
      elapsed: Math.round(1e6 * elapsedMs),
      pictureTime: Math.round(1e6 * Math.max(ms, this.#pictures.lastMs)),
      aspect: this.#pictures.aspect,
      ...this.#input.take(elapsedMs),
    };
    this.#idle.during(() => listener(JSON.stringify(frame), messages));
  }
}
