import { errorText } from "../page.js";
import type { Report } from "./report.js";
import { queryOf, type View } from "./view.js";

export interface Listener {
  view(): View;
  /** `fresh` is set on the first report from a streamer. */
  report(asked: View, report: Report, fresh: boolean): void;
  failed(problem: string): void;
}

const POLL_MS = 250;
/** The pause after a failed poll doubles from the first of these to the second. */
const RETRY_MS = 500;
const MAX_RETRY_MS = 4000;
const TIMEOUT_MS = 10_000;
const MAX_REASON_LENGTH = 200;

/** Polls the handler. Each poll waits for the last, so a slow page asks less often. */
export class Connection {
  readonly #listener: Listener;
  #probe = "";
  #since = 0;
  #failures = 0;
  #asked: View = {};
  #request = new AbortController();
  #wake = () => {};

  constructor(listener: Listener) {
    this.#listener = listener;
    document.addEventListener("visibilitychange", () => this.#wake());
  }

  /** Asks at once if the view has changed, unless the last poll failed. */
  refresh(): void {
    // A streamer that does not tick holds a poll for seconds, and its reply is of no use for another.
    if (this.#listener.view().streamer !== this.#asked.streamer) this.#request.abort();
    if (this.#isBehind()) this.#wake();
  }

  async run(): Promise<never> {
    for (;;) {
      const started = performance.now();
      this.#asked = this.#listener.view();
      // A hidden tab costs the program nothing.
      if (!document.hidden) await this.#poll(this.#asked);
      if (this.#isBehind()) continue;
      const retry = Math.min(RETRY_MS * 2 ** (this.#failures - 1), MAX_RETRY_MS);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, this.#failures > 0 ? retry : started + POLL_MS - performance.now());
      });
    }
  }

  #isBehind(): boolean {
    return this.#failures === 0 && queryOf(this.#listener.view()) !== queryOf(this.#asked);
  }

  async #poll(view: View): Promise<void> {
    this.#request = new AbortController();
    const signal = AbortSignal.any([this.#request.signal, AbortSignal.timeout(TIMEOUT_MS)]);
    try {
      const query = `?get=poll&probe=${this.#probe}&since=${this.#since}&${queryOf(view)}`;
      const response = await fetch(query, { signal });
      if (response.ok) this.#take(view, await response.json());
      else this.#fail(`The program answers ${response.status}: ${await reasonIn(response)}.`);
    } catch (error) {
      if (this.#request.signal.aborted) return;
      this.#fail(signal.aborted ? "The program does not answer." : `Disconnected (${errorText(error)}).`);
    }
  }

  #take(view: View, report: Report): void {
    const fresh = report.probe !== this.#probe;
    this.#failures = 0;
    this.#probe = report.probe;
    this.#since = report.answer?.sequence ?? (fresh ? 0 : this.#since);
    this.#listener.report(view, report, fresh);
  }

  #fail(problem: string): void {
    this.#failures++;
    this.#listener.failed(problem);
  }
}

async function reasonIn(response: Response): Promise<string> {
  return (await response.text()).trim().slice(0, MAX_REASON_LENGTH) || "no reason given";
}
