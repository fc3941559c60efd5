import type { Point } from "../../gestures.js";
import type { Command, Tool } from "./protocol.js";
import type { WorldView } from "./world-view.js";

/** What the keys, the mouse and fingers can all do in the world, as commands to the game. */
export class Player {
  readonly #view: WorldView;
  readonly #send: (command: Command) => void;
  #keys = { x: 0, y: 0, digging: false };
  #drag: Point | undefined;

  constructor(view: WorldView, send: (command: Command) => void) {
    this.#view = view;
    this.#send = send;
  }

  /** Says what the held keys ask for. A length of 1 is walking speed, and Y is up. */
  hold(x: number, y: number, digging: boolean): void {
    this.#keys = { x, y, digging };
    this.#steer();
  }

  /** A drag steers in place of the keys, until it ends with `undefined`. */
  drag(way: Point | undefined): void {
    this.#drag = way;
    this.#steer();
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

  #steer(): void {
    this.#send({ type: "steer", ...this.#keys, ...this.#drag });
  }
}
