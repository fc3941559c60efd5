import { setText } from "../../dom.js";
import {
  type ChunkPos,
  DebugMap,
  ExplainPanel,
  StatsAggregator,
  StatsOverlay,
  StatsWindow,
} from "../../index.js";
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
  #chosenOnMap: ChunkPos | undefined;

  constructor(world: Description, send: (command: Command) => void, onClose: () => void) {
    this.#workers = world.workers;
    this.#explain = new ExplainPanel(byId("explain", HTMLElement), { onClose });
    this.map = new DebugMap(byId("map", HTMLElement), {
      onSelect: (pos) => {
        this.#chosenOnMap = pos;
        send({ type: "select", x: pos[0] * world.chunkSize, y: pos[1] * world.chunkSize });
      },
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
    if (explained !== this.#explained && explanation) this.#reveal(explained === String(this.#chosenOnMap));
    this.#explained = explained;
  }

  /**
   * On a small screen the panels scroll, and there is no room for both the map and an answer. So the
   * answer to a choice on the map lies over the world, and that to a choice in the world is scrolled to.
   */
  #reveal(overWorld: boolean): void {
    this.#explain.element.classList.toggle("over-world", overWorld);
    this.#explain.element.scrollIntoView({ block: "nearest" });
    if (overWorld) this.#chosenOnMap = undefined;
  }
}
