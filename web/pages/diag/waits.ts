import { element, setText } from "../../dom.js";
import { loaderName } from "../../format.js";
import { byId, fitRows } from "../page.js";
import type { Wait } from "./report.js";

/** The list of the loaders that have waited longest for their chunks. A click follows one. */
export class WaitList {
  readonly #table = byId("waits", HTMLTableElement);
  readonly #follow: (name: string) => void;

  constructor(follow: (name: string) => void) {
    this.#follow = follow;
  }

  update(waits: readonly Wait[] | undefined): void {
    byId("waiting", HTMLElement).hidden = !waits;
    byId("all-ready", HTMLElement).hidden = waits?.length !== 0;
    this.#table.hidden = !waits?.length;
    for (const [row, { id, ticks, ready, network }] of fitRows(this.#table, waits ?? [])) {
      const button = row.querySelector("button") ?? this.#addButton(row);
      setText(button, loaderName(id));
      // Rounded down, since a loader that waits does not have it all.
      const progress = network ? "waits for the network" : `${Math.floor(ready * 100)}%`;
      [String(ticks), progress].forEach((text, i) => {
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
