import { setText } from "../../dom.js";
import { byId } from "../page.js";

export type Health = "live" | "waiting" | "lost";

/**
 * How long the program may say nothing before the page says so. One that does not tick takes
 * two seconds over each reply.
 */
const SILENCE_MS: Record<Health, number> = { live: 2000, waiting: 3000, lost: Number.POSITIVE_INFINITY };
const CHECK_MS = 250;

/** The line that says whether the figures on the page are current, and if not, how old they are. */
export class Status {
  #health: Health = "waiting";
  #text = "Connecting";
  #setAt = performance.now();
  #valuesAt: number | undefined;

  constructor() {
    setInterval(() => this.#show(), CHECK_MS);
    // A hidden tab does not ask, so the silence was not the program's.
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden && this.#health !== "lost") this.set("waiting", "Connecting");
    });
  }

  set(health: Health, text: string): void {
    [this.#health, this.#text, this.#setAt] = [health, text, performance.now()];
    if (health === "live") this.#valuesAt = this.#setAt;
    this.#show();
  }

  /** The page has been emptied. */
  forgetValues(): void {
    this.#valuesAt = undefined;
    this.set("waiting", "Connecting");
  }

  #show(): void {
    const now = performance.now();
    const silent = !document.hidden && now - this.#setAt > SILENCE_MS[this.#health];
    const health = silent ? "lost" : this.#health;
    const age = health === "live" || this.#valuesAt === undefined ? undefined : now - this.#valuesAt;
    document.body.dataset.status = health;
    setText(byId("status", HTMLElement), silent ? "The program does not answer." : this.#text);
    setText(byId("age", HTMLElement), age === undefined ? "" : `These values are ${duration(age)} old.`);
  }
}

function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`;
}
