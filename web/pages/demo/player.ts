import type { Point } from "../../gestures.js";
import type { Command, Tool } from "./protocol.js";
import type { WorldView } from "./world-view.js";

/** What the keys, the mouse and fingers can all do in the world, as commands to the game. */
export class Player {
  readonly #view: WorldView;
  readonly #send: (command: Command) => void;

  constructor(view: WorldView, send: (command: Command) => void) {
    this.#view = view;
    this.#send = send;
  }

  /** A length of 1 is walking speed, and Y is up. */
  steer(x: number, y: number, digging = false): void {
    this.#send({ type: "steer", x, y, digging });
  }

  flyFar(): void {
    this.#send({ type: "fly_far" });
  }

  /** Uses a tool this many pixels from the player. */
  use(tool: Tool, { x, y }: Point): void {
    const at = this.#view.locate(x, y);
    if (at) this.#send({ type: tool, ...at });
  }

  useHere(tool: Tool): void {
    this.use(tool, { x: 0, y: 0 });
  }

  /** Also tells the game how far the view now reaches, so a factor of 1 serves after a resize. */
  zoom(factor: number): void {
    this.#view.zoom(factor);
    this.#send({ type: "look", reach: this.#view.reach });
  }
}
