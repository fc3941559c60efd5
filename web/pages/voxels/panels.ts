import { setText } from "../../dom.js";
import { DebugMap, ExplainPanel, StatsAggregator, StatsOverlay } from "../../index.js";
import { byId } from "../page.js";
import type { Inspection, Send } from "./protocol.js";

const EDITS: Record<Inspection["edits"], string> = {
  saved: "all saved in this browser",
  unsaved: "not saved yet",
  in_memory: "kept only until you leave",
};

const show = (id: string, text: string) => setText(byId(id, HTMLElement), text);

/** All that stands beside the picture: the facts, the overlay, Explain and the map. */
export class Panels {
  readonly #aggregator = new StatsAggregator();
  readonly #overlay = new StatsOverlay(byId("overlay", HTMLElement));
  readonly #explain: ExplainPanel;
  readonly #map: DebugMap;
  #level = 0;
  #explained = "";

  constructor(send: Send) {
    this.#explain = new ExplainPanel(byId("explain", HTMLElement), {
      onClose: () => send("map", { level: this.#level, selected: null }),
    });
    this.#map = new DebugMap(byId("map", HTMLElement), {
      onSelect: (selected) => send("map", { level: this.#level, selected }),
    });
  }

  showStats(frame: Float32Array): void {
    const digest = this.#aggregator.push(frame);
    if (digest) this.#overlay.update(digest);
  }

  showScale(scale: number): void {
    show("scale", scale < 1 ? `${Math.round(100 * scale)}% while the view changes` : "100%");
  }

  showRefusal(cause: string): void {
    show("refusal", cause);
    if (cause) byId("refusal", HTMLElement).scrollIntoView({ block: "nearest" });
  }

  showInspection({ name, isTerrain, edits, distance, level, levels, map, explanation }: Inspection): void {
    show("name", name);
    show("edits", EDITS[edits]);
    show("distance", distance === undefined ? "the sky" : `${distance.toFixed(1)} voxels away`);
    show("level", `Map of level ${level}${levels > 1 ? ` (there are ${levels})` : ""}`);
    byId("terrain", HTMLElement).hidden = isTerrain;
    byId("drop", HTMLElement).hidden = !isTerrain;
    this.#level = level;
    this.#map.update(map);
    this.#map.select(explanation?.pos);
    this.#explain.update(explanation);
    const explained = `${level} ${explanation?.pos}`;
    // On a small screen the panels scroll, and a new answer may be out of sight.
    if (explanation && explained !== this.#explained)
      this.#explain.element.scrollIntoView({ block: "nearest" });
    this.#explained = explained;
  }
}
