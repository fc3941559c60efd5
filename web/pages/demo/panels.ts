import { setText } from "../../dom.js";
import { DebugMap, ExplainPanel, StatsAggregator, StatsOverlay, StatsWindow } from "../../index.js";
import { byId } from "../page.js";
import { limitOf } from "./limit.js";
import type { Command, Description, Inspection, Settings } from "./protocol.js";
import { addSliders } from "./sliders.js";
import { STATS } from "./stats.js";

/** All that stands beside the world: the overlay, Explain, the map, and the sliders with their note. */
export class Panels {
  readonly map: DebugMap;
  readonly ownStats = new StatsWindow(STATS);
  readonly #aggregator = new StatsAggregator();
  readonly #overlay = new StatsOverlay(byId("overlay", HTMLElement));
  readonly #explain: ExplainPanel;
  readonly #settings: Readonly<Settings>;
  readonly #workers: number;
  #explained = "";

  constructor(world: Description, send: (command: Command) => void, onClose: () => void) {
    this.#workers = world.workers;
    this.#explain = new ExplainPanel(byId("explain", HTMLElement), { onClose });
    this.map = new DebugMap(byId("map", HTMLElement), {
      onSelect: ([x, y]) => send({ type: "select", x: x * world.chunkSize, y: y * world.chunkSize }),
    });
    this.#settings = addSliders(byId("sliders", HTMLElement), world.settings, (settings) =>
      send({ type: "configure", settings }),
    );
  }

  showStats(frame: Float32Array): void {
    const digest = this.#aggregator.push(frame);
    if (!digest) return;
    this.#overlay.update(digest, this.ownStats.readings());
    setText(byId("limit", HTMLElement), limitOf(this.#settings, this.#workers, digest));
  }

  showInspection({ map, explanation }: Inspection): void {
    this.map.update(map);
    this.map.select(explanation?.pos);
    this.#explain.update(explanation);
    const explained = String(explanation?.pos);
    // On a small screen the panels scroll, and a new answer may be out of sight.
    if (explanation && explained !== this.#explained)
      this.#explain.element.scrollIntoView({ block: "nearest" });
    this.#explained = explained;
  }
}
