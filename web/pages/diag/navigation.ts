import { element } from "../../dom.js";
import type { ChunkPos, MapSnapshot } from "../../map-snapshot.js";
import { byId, onClick } from "../page.js";
import type { Connection, Report, View } from "./connection.js";

const WHOLE_VIEW: View = { follow: undefined, at: undefined, layer: undefined, reach: undefined };
const ZOOM_STEP = 1.5;

/** Reads "2, 0, -1", "(2 0 -1)" or, on a 2D grid, just "2, 0". */
export function parseChunk(text: string, map: Pick<MapSnapshot, "axes" | "layered">): ChunkPos | undefined {
  const values = text
    .split(/[\s,()]+/)
    .filter(Boolean)
    .map(Number);
  const [a, b, c] = values;
  if (a === undefined || b === undefined || values.length > 3 || values.some((v) => (v | 0) !== v)) {
    return undefined;
  }
  if (c !== undefined) return [a, b, c];
  if (map.layered) return undefined;
  return map.axes[2] === 0 ? [0, a, b] : map.axes[2] === 1 ? [a, 0, b] : [a, b, 0];
}

/** The controls that choose a streamer, a loader, a layer and a chunk. */
export class Navigation {
  readonly #connection: Connection;
  readonly #tabs = byId("streamers", HTMLElement);
  readonly #loader = byId("loader", HTMLInputElement);
  #shownTabs = "";
  #map: MapSnapshot | undefined;
  #typedLoader = false;

  constructor(connection: Connection) {
    this.#connection = connection;
    const follow = (id: string | undefined) => connection.change({ follow: id, at: undefined, layer: 0 });
    const climb = (by: number) => connection.change({ layer: (connection.view.layer ?? 0) + by });
    const reach = () => ((this.#map?.side ?? 1) - 1) / 2;
    onClick("previous", () => follow(this.#map?.previous));
    onClick("next", () => follow(this.#map?.next));
    onClick("down", () => climb(-1));
    onClick("up", () => climb(1));
    onClick("in", () => connection.change({ reach: Math.max(2, Math.floor(reach() / ZOOM_STEP)) }));
    onClick("out", () => connection.change({ reach: Math.ceil(reach() * ZOOM_STEP) }));
    onClick("reset", () => connection.change(WHOLE_VIEW));
    onSubmit("follow", this.#loader, (text) => {
      this.#typedLoader = true;
      follow(text || undefined);
    });
    const chunk = byId("chunk", HTMLInputElement);
    onSubmit("find", chunk, (text) => {
      const pos = this.#map && parseChunk(text, this.#map);
      if (pos) connection.change({ at: pos, layer: 0, explain: pos });
      else complain(chunk, "Give a chunk as whole numbers, such as 2, 0, -1.");
    });
  }

  update({ streamers, streamer, answer }: Report): void {
    this.#showTabs(streamers, streamer);
    if (!answer) return;
    const { map } = answer;
    this.#map = map;
    byId("layers", HTMLElement).hidden = !map.layered;
    const wanted = this.#connection.view.follow;
    if (wanted !== undefined && wanted !== map.followed) this.loaderIsUnknown();
    this.#typedLoader = false;
    if (document.activeElement !== this.#loader) {
      this.#loader.value = map.loaderCount > 0 ? map.followed : "";
      this.#loader.setCustomValidity("");
    }
  }

  /** Goes back to the viewer. */
  loaderIsUnknown(): void {
    if (this.#typedLoader) complain(this.#loader, "No loader has this ID.");
    this.#connection.change({ follow: undefined });
  }

  #showTabs(names: string[], current: string): void {
    const key = JSON.stringify([names, current]);
    if (key === this.#shownTabs) return;
    this.#shownTabs = key;
    this.#tabs.replaceChildren();
    for (const name of names) {
      const tab = element("button", {}, name || "unnamed");
      tab.setAttribute("aria-pressed", String(name === current));
      tab.addEventListener("click", () => this.#connection.change({ streamer: name }));
      this.#tabs.append(tab);
    }
  }
}

function onSubmit(formId: string, input: HTMLInputElement, action: (text: string) => void): void {
  input.addEventListener("input", () => input.setCustomValidity(""));
  byId(formId, HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    action(input.value.trim());
  });
}

function complain(input: HTMLInputElement, message: string): void {
  input.setCustomValidity(message);
  input.reportValidity();
}
