// Written against the first release's output. It may not change.
import { checkStatsLayout, decodeFrameStats, type Hit, STATS, type StatInfo } from "./schema.js";

export const hit: Hit = { team: "blue", pos: [1, 2, 3], stun: 0 };
export const words: Record<StatInfo["aggregate"], string> = { latest: "now", mean: "average", max: "worst" };
export const lines = STATS.map((s) => `${words[s.aggregate]} ${decodeFrameStats([1, 2, 0])[s.key]}`);
export const own: StatInfo = { index: 9, name: "a", key: "leader", type: "int", unit: "", description: "", aggregate: "max" };
export const all: readonly StatInfo[] = [...STATS, own];
export const mismatch: string | undefined = checkStatsLayout([]);
