import type { Frame, InputEvent } from "./protocol.js";

const ARROW_DEGREES_PER_MS = 90 / 1000;
const FAST_STICK = 2;

export type Input = Omit<Frame, "elapsed" | "pictureTime" | "aspect">;

/** Gathers the player's events between frames. */
export class InputState {
  readonly #down = new Set<string>();
  #pressed: string[] = [];
  #stick = { right: 0, forward: 0 };
  #moved = { yaw: 0, pitch: 0, wheel: 0 };

  add(event: InputEvent): void {
    switch (event.type) {
      case "key":
        if (event.down && !this.#down.has(event.code)) this.#pressed.push(event.code);
        this.#down[event.down ? "add" : "delete"](event.code);
        break;
      case "turn":
        this.#moved.yaw += event.yaw;
        this.#moved.pitch += event.pitch;
        break;
      case "wheel":
        this.#moved.wheel += event.notches;
        break;
      case "stick":
        this.#stick = event;
    }
  }

  /** Returns the input of a frame. A key that went down and up within it counts as held. */
  take(elapsedMs: number): Input {
    const held = new Set([...this.#down, ...this.#pressed]);
    const axis = (more: string, less: string, stick = 0) =>
      Math.min(Math.max(Number(held.has(more)) - Number(held.has(less)) + stick, -1), 1);
    const { right, forward } = this.#stick;
    const push = Math.hypot(right, forward);
    const input = {
      forward: axis("KeyW", "KeyS", forward / Math.max(push, 1)),
      right: axis("KeyD", "KeyA", right / Math.max(push, 1)),
      up: axis("Space", "KeyC"),
      fast: held.has("ShiftLeft") || held.has("ShiftRight") || push >= FAST_STICK,
      yaw: this.#moved.yaw + axis("ArrowRight", "ArrowLeft") * ARROW_DEGREES_PER_MS * elapsedMs,
      pitch: this.#moved.pitch + axis("ArrowUp", "ArrowDown") * ARROW_DEGREES_PER_MS * elapsedMs,
      wheel: this.#moved.wheel,
      pressed: this.#pressed,
      held: [...held],
    };
    this.#pressed = [];
    this.#moved = { yaw: 0, pitch: 0, wheel: 0 };
    return input;
  }
}
