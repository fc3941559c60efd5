import { StatsAggregator, StatsOverlay, StatsWindow } from "../../index.js";
import { engineReadings } from "../../stat-text.js";
import { byId } from "../page.js";
import { addPlots } from "./plots.js";
import { type Answer, unpackFrames } from "./report.js";
import { showStats } from "./stats-table.js";

/** One streamer's stats and its game's: in the overlay, the table and the plots. */
export class Figures {
  readonly #overlay = new StatsOverlay(byId("overlay", HTMLElement));
  readonly #table = byId("stats", HTMLTableElement);
  readonly #plot = addPlots(byId("plots", HTMLElement));
  readonly #engine = new StatsAggregator();
  #game: { count: number; frames: StatsWindow } | undefined;

  update({ frames, gameFrames = "", gameStats = [], plots }: Answer, engineStatCount: number): void {
    // A program can add stats while it runs, and never removes any.
    if (this.#game?.count !== gameStats.length) {
      this.#game = { count: gameStats.length, frames: new StatsWindow(gameStats) };
    }
    for (const frame of unpackFrames(frames, engineStatCount)) this.#engine.push(frame);
    for (const frame of unpackFrames(gameFrames, gameStats.length, 8)) this.#game.frames.push(frame);
    this.#plot(plots);
    const [digest, game] = [this.#engine.digest(), this.#game.frames.readings()];
    if (!digest) return;
    this.#overlay.update(digest, game);
    showStats(this.#table, [...game, ...engineReadings(digest)]);
  }

  clear(): void {
    this.#engine.reset();
    this.#game = undefined;
    this.#overlay.clear();
    this.#plot(undefined);
    showStats(this.#table, []);
  }
}
