import { element, MUTED, PANEL_STYLE, RED, setText } from "./dom.js";
import { loaderName, round, tuple, words } from "./format.js";
import type { ChunkPos } from "./map-snapshot.js";
import type { ChunkExplanation } from "./map-wire.js";

export interface ExplainPanelOptions {
  /** Gives the panel a button that closes it, and is called when that is pressed. */
  onClose?: () => void;
}

/** A row is hidden while its text is empty. */
const ROWS: Record<string, (e: ChunkExplanation) => string> = {
  Error: (e) => e.error,
  Attempts: (e) => (e.attempts > 0 ? String(e.attempts) : ""),
  Edits: (e) => (e.unsaved ? "unsaved" : ""),
  "Covered by": coveredBy,
  Slot: (e) => (e.slot >= 0 ? String(e.slot) : ""),
  // In a long queue, or one shared among loaders, the streamer knows only a lower bound.
  Queue: (e) => (e.queuePosition > 0 ? `about number ${e.queuePosition}` : ""),
  Priority: ({ score, terms, class: kind }) => {
    const parts = Object.entries(terms).map(([name, value]) => `${value.toFixed(2)} ${name}`);
    return score > 0 ? [`${words(kind)}, score ${round(score, 3)}`, ...parts].join("\n") : "";
  },
};

/** The error of a source that panicked holds its stack, which must not push the other rows away. */
const ERROR_STYLE = { color: RED, maxHeight: "9.5em", overflowY: "auto" };

const CLOSE_STYLE = {
  float: "right",
  margin: "-4px -6px 0 0",
  padding: "0",
  width: "32px",
  height: "28px",
  border: "none",
  background: "none",
  color: "inherit",
  fontSize: "18px",
  cursor: "pointer",
};

/** Shows why a chunk is or is not in memory. A source's error is only ever shown as text. */
export class ExplainPanel {
  /** It has the attribute `data-open` while it explains a chunk. */
  readonly element: HTMLElement;
  readonly #close = element("button", CLOSE_STYLE, "×");
  readonly #title = element("div", { fontWeight: "bold" });
  readonly #why = element("div");
  readonly #rows = Object.entries(ROWS).map(([label, text]) => ({
    label: element("dt", { color: MUTED, whiteSpace: "nowrap" }, label),
    value: element("dd", { margin: "0", ...(label === "Error" && ERROR_STYLE) }),
    text,
  }));

  constructor(parent: Element, { onClose }: ExplainPanelOptions = {}) {
    const list = element(
      "dl",
      { display: "grid", gridTemplateColumns: "auto 1fr", columnGap: "12px", margin: "4px 0 0" },
      ...this.#rows.flatMap((row) => [row.label, row.value]),
    );
    const style = { ...PANEL_STYLE, whiteSpace: "pre-wrap", overflowWrap: "anywhere" };
    this.element = element("div", style, this.#title, this.#why, list);
    this.element.className = "chunkstream-explain";
    this.#title.setAttribute("aria-live", "polite");
    if (onClose) {
      this.#close.type = "button";
      this.#close.setAttribute("aria-label", "Close the explanation");
      this.#close.addEventListener("click", onClose);
      this.element.prepend(this.#close);
    }
    this.update(undefined);
    parent.append(this.element);
  }

  update(explanation: ChunkExplanation | undefined): void {
    this.#show(explanation ? title(explanation) : "", summary(explanation), explanation);
  }

  /** Takes the last answer away, and names the chunk whose answer is on its way. */
  showPending(pos: ChunkPos): void {
    this.#show(`Asking about chunk ${tuple(pos)}`, "No answer yet.");
  }

  #show(heading: string, why: string, explanation?: ChunkExplanation): void {
    this.element.toggleAttribute("data-open", heading !== "");
    this.#close.hidden = heading === "";
    setText(this.#title, heading);
    setText(this.#why, why);
    this.#why.style.color = explanation ? "" : MUTED;
    for (const { label, value, text } of this.#rows) {
      setText(value, explanation ? text(explanation) : "");
      label.style.display = value.style.display = value.textContent ? "" : "none";
    }
  }
}

function title({ pos, level }: ChunkExplanation): string {
  return `Chunk ${tuple(pos)}${level ? ` of level ${level}` : ""}`;
}

function summary(explanation: ChunkExplanation | undefined): string {
  if (!explanation) return "Click a chunk to see why it is, or is not, in memory.";
  if (explanation.summary) return explanation.summary;
  return explanation.why ? `Not resident: ${explanation.why}.` : `Resident, as ${words(explanation.class)}.`;
}

/** An unload radius that covers a chunk does not always keep it; the summary says whether it does. */
function coveredBy({ refCount, loaders }: ChunkExplanation): string {
  if (refCount === 0) return "no loader";
  const more = refCount - loaders.length;
  const names = loaders.map(loaderName).join(", ") + (more > 0 ? ` and ${more} more` : "");
  return `${refCount} ${refCount === 1 ? "loader" : "loaders"}: ${names}`;
}
