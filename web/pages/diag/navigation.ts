import { loaderName } from "../../format.js";
import type { ChunkPos } from "../../map-snapshot.js";
import { LevelTrail, scaled } from "./levels.js";
import type { Answer, Report } from "./report.js";
import { parseLoader, parseNumbers, queryOf, type View, viewOf } from "./view.js";

const MIN_REACH = 2;
const PARKED = "The map stays on this chunk and follows no loader. Reset goes back to the viewer.";
const NO_LOADER: View = { follow: undefined, step: undefined };
const NO_CENTER: View = { ...NO_LOADER, at: undefined, layer: undefined };

/**
 * Owns the view, and the message about it. Each action builds on the view that is wanted, not on
 * the one last answered, so none is lost while an answer is on its way. It knows nothing of the DOM.
 */
export class Navigation {
  readonly #changed: () => void;
  readonly #levels = new LevelTrail();
  #view: View = {};
  /**
   * The loader that the map was last on, chosen or not. Asking for it by its ID shows when it
   * leaves, and steps go on from it.
   */
  #lastLoader: string | undefined;
  /** The last report from a streamer, and the name that asked for it. */
  #source: { asked: string | undefined; report: Report } | undefined;
  #message = "";
  #badChunk = "";
  /** Says so while the program answers for another streamer than the one asked for. */
  #standIn = "";
  /** The last answer that was fit to show, and the view that asked for it. */
  #shown: { view: View; answer: Answer } | undefined;
  /** Two numbers, typed before any map had told which axes they are. */
  #typedPair: string | undefined;

  /** `changed` is called when the view, the question or a message may have changed. */
  constructor(changed: () => void) {
    this.#changed = changed;
  }

  get view(): Readonly<View> {
    return this.#view;
  }

  /** The view, as the program is asked for it. */
  get question(): View {
    return { ...this.#view, follow: this.#view.follow ?? this.#lastLoader };
  }

  /** Says what is wrong with the text that `goTo` last got. */
  get badChunk(): string {
    return this.#badChunk;
  }

  get message(): string {
    return `${this.#standIn} ${this.#message}`.trim();
  }

  /** The loader in the middle of the map that is on screen, if there is one. */
  get followed(): string | undefined {
    if (!this.#shown || this.#shown.view.at) return undefined;
    const { map } = this.#shown.answer;
    return map.loaderCount > 0 ? map.followed : undefined;
  }

  /** Takes the whole view from the page's address. */
  open(query: string): void {
    const { view, ignored } = viewOf(query);
    if (view.streamer !== this.#view.streamer) this.#shown = undefined;
    this.#lastLoader = undefined;
    this.#change(view, ignored.length > 0 ? `Ignored in the address: ${ignored.join(", ")}.` : "");
  }

  chooseStreamer(streamer: string): void {
    const sameLoaders = this.#source?.report.siblings?.includes(streamer);
    this.#shown = undefined;
    if (!sameLoaders) this.#lastLoader = undefined;
    this.#change({ ...this.#levels.move(this.#view, 0), ...(!sameLoaders && NO_LOADER), streamer });
  }

  /** Follows the loader that the text names, or the viewer if it is empty. */
  follow(text: string): void {
    const follow = parseLoader(text);
    if (text === "") this.#lastLoader = undefined;
    if (follow || text === "") this.#change({ ...NO_CENTER, follow });
    else this.#change({}, `"${text}" is not a loader's ID, such as #3:1.`);
  }

  step(by: number): void {
    this.#change({ step: (this.#view.step ?? 0) + by, at: undefined, layer: undefined });
  }

  /** Centres on the chunk that the text names, and explains it. On a flat grid two numbers will do. */
  goTo(text: string): void {
    const numbers = parseNumbers(text);
    const map = this.#shown?.answer.map;
    this.#typedPair = numbers.length === 2 && !map ? text : undefined;
    if (numbers.length === 2 && map && !map.layered) numbers.splice(map.axes[2], 0, 0);
    const [x, y, z] = numbers;
    const whole = x !== undefined && y !== undefined && z !== undefined;
    this.#badChunk = whole || this.#typedPair ? "" : "Give a chunk as whole numbers, such as 2, 0, -1.";
    if (whole) this.#change({ ...this.#parkedAt([x, y, z]), explain: [x, y, z] }, PARKED);
    else this.#changed();
  }

  pan(center: ChunkPos): void {
    // A drag can ask for more than the coordinates hold.
    const at = scaled(center, 1);
    if (String(at) !== String(this.#view.at)) this.#change(this.#parkedAt(at));
  }

  climb(by: number): void {
    this.#change({ layer: (this.#view.layer ?? 0) + by });
  }

  changeLevel(by: number): void {
    const top = (this.#shown?.answer.levels ?? 1) - 1;
    const level = Math.min(Math.max((this.#view.level ?? 0) + by, 0), top);
    this.#change(this.#levels.move(this.#view, level));
  }

  /** Above 1, the squares grow. */
  zoom(factor: number): void {
    const reach = this.#reach();
    if (reach === undefined) return;
    const wanted = (factor > 1 ? Math.floor : Math.ceil)(reach / factor);
    this.#change({ reach: Math.min(Math.max(wanted, MIN_REACH), 2 ** 20) });
  }

  select(explain: ChunkPos | undefined): void {
    // The message stays, or the map under it would jump away from the pointer.
    this.#change({ explain }, this.#message);
  }

  /** Goes back to the viewer, at its own zoom. */
  reset(): void {
    this.#lastLoader = undefined;
    this.#change({ ...this.#levels.move(this.#view, 0), ...NO_CENTER, reach: undefined });
  }

  /**
   * Takes in the report that `asked` got, and returns whether its map is fit to show. It is not if
   * the program could not find the loader and centred on another.
   */
  receive(asked: View, report: Report): boolean {
    const { streamer, streamers, answer } = report;
    const other = (asked.streamer ?? streamer) !== streamer && streamers.length > 0;
    this.#standIn = other ? `No streamer named "${asked.streamer}" is watched; this is "${streamer}".` : "";
    if (this.#changeSource(asked, report) || !answer) return false;
    const { map } = answer;
    const current = queryOf(asked) === queryOf(this.question);
    if (asked.follow && !asked.at && !asked.step && map.followed !== asked.follow) {
      if (current) this.#loseLoader(asked.follow);
      return false;
    }
    if (current) {
      // Write down what the program made of it, so that the address names the very same view.
      const onLoader = !asked.at && map.loaderCount > 0;
      if (onLoader) this.#lastLoader = map.followed;
      const stepped = asked.step && onLoader ? map.followed : this.#view.follow;
      const reach = asked.reach && (map.side - 1) / 2;
      this.#change({ follow: stepped, step: undefined, level: answer.level, reach }, this.#message);
    }
    this.#shown = { view: current ? this.#view : asked, answer };
    if (this.#typedPair) this.goTo(this.#typedPair);
    return true;
  }

  /** Returns whether another streamer answers in place of the last. The IDs of the last mean nothing to it. */
  #changeSource({ streamer: asked }: View, report: Report): boolean {
    const last = this.#source;
    if (!report.probe) return false;
    this.#source = { asked, report };
    if (!last || last.asked !== asked || last.report.probe === report.probe) return false;
    const { streamer } = last.report;
    const news =
      streamer === report.streamer ? "The streamer has restarted." : `This is no longer "${streamer}".`;
    [this.#shown, this.#lastLoader] = [undefined, undefined];
    this.#change(NO_LOADER, this.#view.at ? news : `${news} The map follows the viewer.`);
    return true;
  }

  /** Leaves on screen what is there. */
  #loseLoader(id: string): void {
    if (this.#shown && this.followed === id) {
      const { center } = this.#shown.answer.map;
      this.#change(this.#parkedAt(center), `Loader ${loaderName(id)} has left. The map stays where it was.`);
    } else {
      if (this.#lastLoader === id) this.#lastLoader = undefined;
      const { follow, at, layer } = this.#shown?.view ?? {};
      const before = { follow: follow === id ? undefined : follow, at, layer };
      this.#change(before, `No loader has the ID ${loaderName(id)}.`);
    }
  }

  /** Pins the zoom too, which would otherwise fit a loader that is no longer followed. */
  #parkedAt(at: ChunkPos): View {
    return { ...NO_CENTER, at, reach: this.#reach() };
  }

  #reach(): number | undefined {
    return this.#view.reach || (this.#shown && (this.#shown.answer.map.side - 1) / 2);
  }

  #change(part: View, message = ""): void {
    const view = { ...this.#view, ...part };
    if (queryOf(view) !== queryOf(this.#view)) this.#badChunk = "";
    [this.#view, this.#message] = [view, message];
    this.#changed();
  }
}
