import type { ChunkExplanation } from "../../explain-panel.js";
import type { ChunkPos, MapSnapshot } from "../../map-snapshot.js";
import { errorText } from "../page.js";
import type { History } from "./plots.js";

/** What the page wants to see. */
export interface View {
  streamer?: string | undefined;
  follow?: string | undefined;
  at?: ChunkPos | undefined;
  layer?: number | undefined;
  reach?: number | undefined;
  explain?: ChunkPos | undefined;
}

export interface Answer {
  /** Packed frames, as base64 of little-endian float32s. */
  frames: string;
  sequence: number;
  plots: History;
  map: MapSnapshot;
  explanation?: ChunkExplanation;
}

export interface Report {
  streamers: string[];
  streamer: string;
  /** Differs after a restart. */
  probe: string;
  layout: number[];
  /** Missing when the streamer did not tick in time. */
  answer?: Answer;
}

export interface Listener {
  /** `fresh` is set on the first report from a streamer. */
  report(report: Report, fresh: boolean): void;
  /** The handler found fault with the view. */
  refused(reason: string): void;
  lost(reason: string): void;
}

const POLL_MS = 250;
const RETRY_MS = 1000;
const TIMEOUT_MS = 10_000;

/** Polls the handler. Each poll waits for the last, so a slow page asks less often. */
export class Connection {
  readonly #listener: Listener;
  #view: View = {};
  #probe = "";
  #since = 0;
  #wake = () => {};

  constructor(listener: Listener) {
    this.#listener = listener;
    document.addEventListener("visibilitychange", () => this.#wake());
  }

  get view(): Readonly<View> {
    return this.#view;
  }

  /** Changes part of the view and asks for it at once. */
  change(part: View): void {
    this.#view = { ...this.#view, ...part };
    this.#wake();
  }

  async run(): Promise<never> {
    for (;;) {
      const started = performance.now();
      const view = this.#view;
      // A hidden tab costs the program nothing.
      const pause = document.hidden ? RETRY_MS : await this.#poll(view);
      if (view !== this.#view) continue;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, started + pause - performance.now());
      });
    }
  }

  /** Returns the time from this poll to the next. */
  async #poll(view: View): Promise<number> {
    const query = new URLSearchParams({ get: "poll", probe: this.#probe, since: String(this.#since) });
    for (const [key, value] of Object.entries(view)) {
      if (value !== undefined) query.set(key, String(value));
    }
    let report: Report;
    try {
      const response = await fetch(`?${query}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
      if (response.status === 400) {
        this.#listener.refused(await response.text());
        return RETRY_MS;
      }
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      report = await response.json();
    } catch (error) {
      this.#listener.lost(errorText(error));
      return RETRY_MS;
    }
    // The user has moved on, and this report would undo that for a moment.
    if (view !== this.#view) return 0;
    const fresh = report.probe !== this.#probe;
    this.#probe = report.probe;
    this.#since = report.answer?.sequence ?? (fresh ? 0 : this.#since);
    this.#listener.report(report, fresh);
    return POLL_MS;
  }
}

/** Splits by the sender's own length of a frame, which may hold more stats than this page knows. */
export function unpackFrames(base64: string, statCount: number): Float32Array[] {
  const bytes = new DataView(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)).buffer);
  return Array.from({ length: bytes.byteLength / 4 / statCount }, (_, frame) =>
    Float32Array.from({ length: statCount }, (_, i) => bytes.getFloat32((frame * statCount + i) * 4, true)),
  );
}
