import { element, setText } from "../../dom.js";
import { loaderName } from "../../format.js";
import { byId, fitRows } from "../page.js";
import type { Wait } from "./report.js";

/**
 * The list of the loaders that have waited longest for their chunks. A click follows one, so under
 * the pointer or the keyboard's focus each loader keeps its row, and only its figures change.
 */
export class WaitList {
  readonly #section = byId("waiting", HTMLElement);
  readonly #table = byId("waits", HTMLTableElement);
  readonly #follow: (name: string) => void;
  #ids: readonly string[] = [];
  /** A touch screen leaves `:hover` on after a tap, so the pointer's events are used instead. */
  #pointedAt = false;

  constructor(follow: (name: string) => void) {
    this.#follow = follow;
    for (const type of ["pointerenter", "pointerleave"]) {
      this.#section.addEventListener(type, () => {
        this.#pointedAt = type === "pointerenter";
      });
    }
  }

  update(waits: readonly Wait[] | undefined): void {
    const inUse = this.#pointedAt || this.#table.querySelector(":focus-visible") !== null;
    const held = inUse && waits !== undefined && this.#ids.length > 0;
    if (!held) this.#ids = waits?.map(({ id }) => id) ?? [];
    this.#section.hidden = !waits;
    byId("held", HTMLElement).hidden = !held;
    byId("all-ready", HTMLElement).hidden = this.#ids.length > 0;
    this.#table.hidden = this.#ids.length === 0;
    for (const [row, id] of fitRows(this.#table, this.#ids)) {
      setText(row.querySelector("button") ?? this.#addButton(row), loaderName(id));
      figures(waits?.find((wait) => wait.id === id)).forEach((text, i) => {
        setText(row.cells[i + 1] ?? row.insertCell(), text);
      });
    }
  }

  #addButton(row: HTMLTableRowElement): HTMLElement {
    const button = element("button");
    button.title = "Follow this loader";
    button.addEventListener("click", () => this.#follow(button.textContent));
    row.insertCell().append(button);
    return button;
  }
}

function figures(wait: Wait | undefined): string[] {
  if (!wait) return ["–", "–"];
  // Rounded up, since a loader that waits lacks something.
  return [String(wait.ticks), wait.network ? "the network" : `${Math.ceil((1 - wait.ready) * 100)}% of view`];
}
