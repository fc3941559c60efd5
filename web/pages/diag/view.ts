import type { ChunkPos } from "../../map-snapshot.js";

/** What the page wants to see. The poll's query and the page's address both spell it out. */
export interface View {
  streamer?: string;
  /** The loader in the middle. With neither this nor `at`, it is the viewer. */
  follow?: string;
  /** How many loaders to move on from that one, until the program has said which that is. */
  step?: number;
  /** The chunk in the middle, in place of a loader. */
  at?: ChunkPos;
  layer?: number;
  /** The level of a pyramid. `at` and `explain` are chunks of that level. */
  level?: number;
  /** Chunks on each side of the middle. Without it the map fits the loader's radii. */
  reach?: number;
  explain?: ChunkPos;
}

const isInt32 = (value: number) => (value | 0) === value;

/** Reads up to three whole numbers, as in "2, 0, -1" or "(2 0 -1)". Anything else gives none. */
export function parseNumbers(text: string): number[] {
  const values = (text.match(/[^\s,()]+/g) ?? []).map(Number);
  return values.length <= 3 && values.every(isInt32) ? values : [];
}

/** Reads a loader's ID as the page writes it, "#3:1", or as Go does, "3.1". */
export function parseLoader(text: string): string | undefined {
  const parts = text
    .match(/^#?(\d+)[.:](\d+)$/)
    ?.slice(1)
    .map(Number);
  return parts?.every((part) => part < 2 ** 32) && parts[1] !== 0 ? parts.join(".") : undefined;
}

function parseChunk(text: string): ChunkPos | undefined {
  const [x, y, z] = parseNumbers(text);
  return x === undefined || y === undefined || z === undefined ? undefined : [x, y, z];
}

function parseWhole(text: string): number | undefined {
  const values = parseNumbers(text);
  return values.length === 1 ? values[0] : undefined;
}

export function queryOf(view: View): string {
  const given = Object.entries(view).filter(([, value]) => value !== undefined && value !== 0);
  const query = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
  query.sort();
  return query.toString().replaceAll("%2C", ",");
}

/** Reads what `queryOf` wrote. `ignored` names the parts that make no sense. */
export function viewOf(query: string): { view: View; ignored: string[] } {
  const form = new URLSearchParams(query);
  const ignored: string[] = [];
  const read = <T>(key: keyof View, parse: (text: string) => T | undefined) => {
    const text = form.get(key);
    const value = text === null ? undefined : parse(text);
    if (text !== null && value === undefined) ignored.push(key);
    return value;
  };
  const view: View = {
    streamer: read("streamer", String),
    follow: read("follow", parseLoader),
    step: read("step", parseWhole),
    at: read("at", parseChunk),
    layer: read("layer", parseWhole),
    level: read("level", parseWhole),
    reach: read("reach", parseWhole),
    explain: read("explain", parseChunk),
  };
  return { view, ignored };
}
