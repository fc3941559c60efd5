/** A chunk's X, Y and Z. */
export type ChunkPos = readonly [number, number, number];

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
] as const;

/** A rectangle of cells, counted from the map's top left. It may stick out of the map. */
export interface MapRect {
  x: number;
  y: number;
  w: number;
  h: number;
}

export interface MapLoader {
  id: string;
  /** Its place, in cells from the map's top left corner. */
  x: number;
  y: number;
  /** Where it looks on the map: of length 1, or zero. */
  heading: readonly [number, number];
  /** Where its three regions cut the layer; of no width if they miss it. */
  load: MapRect;
  preload: MapRect;
  unload: MapRect;
}

/** One layer of chunks: `side` × `side` cells, by rows from the top left. */
export interface MapSnapshot {
  /** The world axes (0 is X) of the columns, rows and layers. Rows run down along +Z or −Y. */
  axes: readonly [0 | 1 | 2, 0 | 1 | 2, 0 | 1 | 2];
  /** Whether the grid has other layers. */
  layered: boolean;
  /** The chunk in the middle cell. */
  center: ChunkPos;
  /** An odd number. */
  side: number;
  marks: ArrayLike<number>;
  refCounts: ArrayLike<number>;
  /** The cells whose edits are not yet saved. */
  unsaved: readonly number[];
  /** The loaders to draw, which may be few of all. */
  loaders: readonly MapLoader[];
  /** The ID of the highlighted loader, and of its neighbours among all loaders. */
  followed: string;
  previous: string;
  next: string;
  loaderCount: number;
  /** The tracker's active chunks, and its events in this frame. */
  active: number;
  events: number;
}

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
export function cellOfChunk(map: MapSnapshot, pos: ChunkPos): [number, number] | undefined {
  const [across, down, depth] = map.axes;
  const reach = (map.side - 1) / 2;
  const dx = pos[across] - map.center[across];
  const dy = (pos[down] - map.center[down]) * rowSign(map);
  if (pos[depth] !== map.center[depth] || Math.abs(dx) > reach || Math.abs(dy) > reach) return undefined;
  return [reach + dx, reach + dy];
}

export function markInCell(map: MapSnapshot, column: number, row: number): (typeof MAP_MARKS)[number] {
  return MAP_MARKS[map.marks[row * map.side + column] ?? 0] ?? MAP_MARKS[0];
}
