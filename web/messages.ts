/** Sent once, before any stats. Give `layout` to `checkStatsLayout`. */
export interface ReadyMessage {
  type: "ready";
  /** What Go's `streaming.StatsLayout` returned. */
  layout: readonly number[];
}

/** One frame's stats, as Go packed them. Give `frame` to a `StatsAggregator` or `decodeFrameStats`. */
export interface StatsMessage {
  type: "stats";
  frame: Float32Array;
}

/** Sent once when a flight ends. */
export interface AnimationCompleteMessage {
  type: "animation_complete";
}

/** Something went wrong on the engine's side. */
export interface ErrorMessage {
  type: "error";
  message: string;
}

/** What the worker that runs the engine posts to the game's page. */
export type RenderToGameMessage = ReadyMessage | StatsMessage | AnimationCompleteMessage | ErrorMessage;

/** Tells these messages from anything else that arrives on the same port. */
export function isRenderToGameMessage(data: unknown): data is RenderToGameMessage {
  if (typeof data !== "object" || data === null || !("type" in data)) return false;
  switch (data.type) {
    case "ready":
      return "layout" in data && Array.isArray(data.layout) && data.layout.every(Number.isInteger);
    case "stats":
      return "frame" in data && data.frame instanceof Float32Array;
    case "animation_complete":
      return true;
    case "error":
      return "message" in data && typeof data.message === "string";
    default:
      return false;
  }
}
