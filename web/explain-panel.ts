import { element, MUTED, PANEL_STYLE, RED, setText } from "./dom.js";
import { round, tuple, words } from "./format.js";
import type { ChunkPos } from "./map-snapshot.js";
import type { ChunkState, Class, Residency } from "./stats-layout.js";

/** What Go's `Streamer.Explain` says about a chunk. */
export interface ChunkExplanation {
  pos: ChunkPos;
  /** Why it is not resident, or "" if it is. */
  why: string;
  /** The last load's error, or "". */
  error: string;
  state: ChunkState;
  residency: Residency;
  class: Class;
  unsaved: boolean;
  refCount: number;
  /** The first few of the `refCount` loaders. */
  loaders: readonly string[];
  score: number;
  /** The weighted terms of the score. */
  terms: { distance: number; direction: number; lod: number; visibility: number };
  /** 1 is next; 0 is not queued. */
  queuePosition: number;
  /** −1 is none. */
  slot: number;
  attempts: number;
}

/** A row is hidden while its text is empty. */
const ROWS: Record<string, (e: ChunkExplanation) => string> = {
  Error: (e) => e.error,
  Attempts: (e) => (e.attempts > 0 ? String(e.attempts) : ""),
  Tracker: (e) => words(e.state),
  Content: (e) =>
    words(e.residency) + (e.slot >= 0 ? `, slot ${e.slot}` : "") + (e.unsaved ? ", unsaved" : ""),
  Class: (e) => words(e.class),
  Queue: (e) => (e.queuePosition > 0 ? `number ${e.queuePosition}` : ""),
  Loaders: (e) => {
    const more = e.refCount - e.loaders.length;
    return e.loaders.join(", ") + (more > 0 ? ` and ${more} more` : "") || "none";
  },
  Score: ({ score, terms }) =>
    score > 0
      ? [round(score, 3), ...Object.entries(terms).map(([name, v]) => `${v.toFixed(2)} ${name}`)].join("\n")
      : "",
};

/** Shows why a chunk is or is not in memory. A source's error is only ever shown as text. */
export class ExplainPanel {
  readonly element: HTMLElement;
  readonly #title = element("div", { fontWeight: "bold" });
  readonly #why = element("div");
  readonly #rows = Object.entries(ROWS).map(([label, text]) => ({
    label: element("dt", { color: MUTED }, label),
    value: element("dd", { margin: "0", color: label === "Error" ? RED : "" }),
    text,
  }));

  constructor(parent: Element) {
    const list = element(
      "dl",
      { display: "grid", gridTemplateColumns: "auto 1fr", columnGap: "12px", margin: "4px 0 0" },
      ...this.#rows.flatMap((row) => [row.label, row.value]),
    );
    const style = { ...PANEL_STYLE, whiteSpace: "pre-wrap", overflowWrap: "anywhere" };
    this.element = element("div", style, this.#title, this.#why, list);
    this.element.className = "chunkstream-explain";
    this.update(undefined);
    parent.append(this.element);
  }

  update(explanation: ChunkExplanation | undefined): void {
    setText(this.#title, explanation ? `Chunk ${tuple(explanation.pos)}` : "");
    setText(this.#why, summary(explanation));
    this.#why.style.color = explanation ? "" : MUTED;
    for (const { label, value, text } of this.#rows) {
      setText(value, explanation ? text(explanation) : "");
      label.style.display = value.style.display = value.textContent ? "" : "none";
    }
  }
}

function summary(explanation: ChunkExplanation | undefined): string {
  if (!explanation) return "Click a chunk to see why it is, or is not, in memory.";
  return explanation.why ? `Not resident: ${explanation.why}.` : "Resident.";
}
