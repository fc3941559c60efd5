import type { ChunkExplanation, MapSnapshot, RenderToGameMessage } from "../../index.js";

// These shapes are those of cmd/webdemo/internal/game.

export interface Settings {
  budget: number;
  paused: boolean;
  round: boolean;
  radius: number;
  preloadRadius: number;
  unloadRadius: number;
  latencyMs: number;
  failPercent: number;
  distance: number;
  direction: number;
  lod: number;
  visibility: number;
}

export interface Description {
  layout: number[];
  chunkSize: number;
  /** How many loads can run at once. */
  workers: number;
  palette: [number, number, number][];
  settings: Settings;
}

export interface Inspection {
  map: MapSnapshot;
  explanation?: ChunkExplanation;
}

/** What a click on the world does. */
export type Tool = "select" | "dig" | "add_loader" | "fly_to";

/** Asks the worker for one frame, whose last message is a "scene". */
export interface FrameRequest {
  type: "frame";
  elapsedMs: number;
}

/** From the page to the game. Positions are in tiles, with Y up. */
export type Command =
  | { type: Tool; x: number; y: number }
  | { type: "steer"; x: number; y: number; digging: boolean }
  | { type: "fly_far" | "remove_loaders" | "deselect" }
  | { type: "look"; reach: number }
  | { type: "configure"; settings: Partial<Settings> };

/** From the worker to the page. */
export type DemoMessage =
  | RenderToGameMessage
  | { type: "described"; description: Description }
  | { type: "own_stats"; frame: number[] }
  | { type: "put"; x: number; y: number; tiles: Uint8Array; rects: Uint8Array }
  | { type: "drop"; x: number; y: number }
  | { type: "scene"; scene: MapSnapshot }
  | { type: "inspected"; inspection: Inspection }
  | { type: "refused"; reason: string };
