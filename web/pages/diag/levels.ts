import type { ChunkPos } from "../../map-snapshot.js";
import type { View } from "./view.js";

/** The parts of a view that count in chunks of its level. */
type Places = Pick<View, "level" | "at" | "explain" | "layer">;

/**
 * Carries a view's places from one level of a pyramid to another. A coarse chunk holds many fine
 * ones, so it remembers which of them the view came from.
 */
export class LevelTrail {
  readonly #left = new Map<number, Places>();

  move(from: Places, level: number): Places {
    const fromLevel = from.level ?? 0;
    this.#left.set(fromLevel, from);
    const before = this.#left.get(level) ?? { level };
    const [fresh, beforeFromHere] = [atLevel(from, level), atLevel(before, fromLevel)];
    // What was left at that level still holds if it is where the view is now.
    const choose = <K extends keyof Places>(key: K) =>
      String(beforeFromHere[key] ?? 0) === String(from[key] ?? 0) ? before[key] : fresh[key];
    return { level, at: choose("at"), explain: choose("explain"), layer: choose("layer") };
  }
}

function atLevel({ level: from = 0, at, explain, layer = 0 }: Places, level: number): Places {
  const factor = 2 ** (from - level);
  return {
    layer: Math.trunc(layer * factor) | 0,
    at: at && scaled(at, factor),
    explain: explain && scaled(explain, factor),
  };
}

/** Multiplies a chunk's coordinates, and keeps them within 32 bits. */
export function scaled([x, y, z]: ChunkPos, factor: number): ChunkPos {
  const scale = (value: number) => Math.min(Math.max(Math.floor(value * factor), -(2 ** 31)), 2 ** 31 - 1);
  return [scale(x), scale(y), scale(z)];
}
