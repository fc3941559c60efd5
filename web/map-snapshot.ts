import type { MARK_VALUES, MapSnapshot } from "./map-wire.js";

/** A chunk's X, Y and Z. */
export type ChunkPos = readonly [number, number, number];

/** Three world axes, where 0 is X. */
export type Axes = readonly [0 | 1 | 2, 0 | 1 | 2, 0 | 1 | 2];

/** A number for each cell of a map, by rows from the top left. A typed array will do. */
export type Marks = ArrayLike<number>;
export type Counts = ArrayLike<number>;

/** A column and a row, counted from the map's top left. */
export type Cell = readonly [column: number, row: number];

type Colored<Names> = { [I in keyof Names]: { name: Names[I]; color: string } };

/** The kinds of square on the map. A snapshot's `marks` are indexes into this list. */
export const MAP_MARKS = [
  { name: "none", color: "#161b22" },
  { name: "queued", color: "#1f427d" },
  { name: "loading", color: "#4c9aff" },
  { name: "loaded", color: "#3fb950" },
  { name: "preloaded", color: "#236e38" },
  { name: "unloading", color: "#d14541" },
  { name: "cached", color: "#3d444d" },
  { name: "failed", color: "#e85ae0" },
] as const satisfies Colored<typeof MARK_VALUES>;

export type MapMark = (typeof MAP_MARKS)[number];

function rowSign(map: MapSnapshot): number {
  return map.axes[1] === 1 ? -1 : 1;
}

export function chunkInCell(map: MapSnapshot, column: number, row: number): ChunkPos {
  const reach = (map.side - 1) / 2;
  const pos: [number, number, number] = [...map.center];
  pos[map.axes[0]] += column - reach;
  pos[map.axes[1]] += (row - reach) * rowSign(map);
  return pos;
}

/** Returns a chunk's column and row, or undefined if the map does not show it. */
export function cellOfChunk(map: MapSnapshot, pos: ChunkPos): Cell | undefined {
  const [across, down, depth] = map.axes;
  const reach = (map.side - 1) / 2;
  const dx = pos[across] - map.center[across];
  const dy = (pos[down] - map.center[down]) * rowSign(map);
  if (pos[depth] !== map.center[depth] || Math.abs(dx) > reach || Math.abs(dy) > reach) return undefined;
  return [reach + dx, reach + dy];
}

export function markInCell(map: MapSnapshot, column: number, row: number): MapMark {
  return MAP_MARKS[map.marks[row * map.side + column] ?? 0] ?? MAP_MARKS[0];
}
