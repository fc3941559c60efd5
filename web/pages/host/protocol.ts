import type { ErrorMessage, ReadyMessage, StatsMessage } from "../../messages.js";

/** The canvas's size in the screen's pixels. */
export interface Size {
  width: number;
  height: number;
}

/** One thing that the player did. A key is a `KeyboardEvent.code`, or "Mouse0" or "Mouse2". */
export type InputEvent =
  | { type: "key"; code: string; down: boolean }
  | { type: "turn"; yaw: number; pitch: number }
  /** The touch stick. A length of 1 is full speed, and from 2 on it is fast. */
  | { type: "stick"; right: number; forward: number }
  | { type: "wheel"; notches: number };

/** The Message of internal/webhost. */
export interface GameMessage {
  name: string;
  body: Uint8Array;
}

/** The Frame of internal/webhost, but for its messages. Times are in nanoseconds. */
export interface Frame {
  elapsed: number;
  pictureTime: number;
  aspect: number;
  forward: number;
  right: number;
  up: number;
  fast: boolean;
  yaw: number;
  pitch: number;
  wheel: number;
  pressed: string[];
  held: string[];
}

export interface Start {
  type: "start";
  /** The module's URL. */
  module: string;
  /** The page's URL. */
  address: string;
  canvas: OffscreenCanvas;
}

/** From the page to the worker, after a `Start`. */
export type ToWorker =
  | InputEvent
  | ({ type: "size" } & Size)
  | { type: "visibility"; hidden: boolean }
  | ({ type: "game" } & GameMessage);

/** From the worker, or the Go in it, to the page. */
export type ToPage =
  | ReadyMessage
  | StatsMessage
  | ErrorMessage
  | { type: "no_webgl2" }
  | { type: "context"; lost: boolean }
  /** The share of the canvas's width and height at which a moving scene is drawn. */
  | { type: "scale"; scale: number }
  | { type: "news" | "alert"; text: string }
  /** An empty task hides the bar. */
  | { type: "progress"; task: string; fraction?: number }
  /** A string is JSON. */
  | { type: "game"; name: string; body: string | Uint8Array };
