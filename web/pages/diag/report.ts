import type { ChunkExplanation, MapSnapshot } from "../../map-wire.js";
import type { StatDescription } from "../../stats-layout.js";
import type { History } from "./plots.js";

/** A loader that does not yet have every chunk within its radius. */
export interface Wait {
  id: string;
  ticks: number;
  /** The share of those chunks that it has. */
  ready: number;
  /** It waits for its connection, and not for loads. */
  network?: boolean;
}

/** What one tick said. */
export interface Answer {
  /** The engine's stats in the frames since the last answer, as base64 of little-endian float32s. */
  frames: string;
  /** The game's own stats in those frames, as float64s, and what they are. */
  gameFrames?: string;
  gameStats?: StatDescription[];
  sequence: number;
  plots: History;
  map: MapSnapshot;
  explanation?: ChunkExplanation;
  /** Longest first. */
  waits: Wait[];
  level: number;
  levels: number;
}

/** What streaming/diag replies to a poll. */
export interface Report {
  streamers: string[];
  streamer: string;
  /** The streamers on this one's tracker, for which its loaders' IDs hold. */
  siblings?: string[];
  /** Differs after a restart. */
  probe: string;
  layout: number[];
  /** Missing when the streamer did not tick in time. */
  answer?: Answer;
}

/** Splits by the sender's own length of a frame, which may hold more stats than this page knows. */
export function unpackFrames(base64: string, statCount: number, size: 4 | 8 = 4): number[][] {
  const bytes = new DataView(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)).buffer);
  const read = (i: number) => (size === 4 ? bytes.getFloat32(i * 4, true) : bytes.getFloat64(i * 8, true));
  return Array.from({ length: bytes.byteLength / size / statCount }, (_, frame) =>
    Array.from({ length: statCount }, (_, i) => read(frame * statCount + i)),
  );
}
