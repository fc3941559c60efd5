import { type Cell, type MapMark, markInCell } from "./map-snapshot.js";
import type { MapLoader, MapSnapshot } from "./map-wire.js";

// The painters take the size of a cell in pixels, and draw with the map's corner at the origin.

export const INK = "#0d1117";
export const UNSAVED_COLOR = "#ffd33d";
/** Hollows out the square of a chunk that a pyramid holds and does not show. */
const HIDDEN_VEIL = "#0d1117c8";

/** The three outlines of a loader, outermost first. */
export const RADII = [
  { region: "unload", label: "unload radius", color: "#ffa198", line: "dotted", dash: [2, 3] },
  { region: "preload", label: "preload radius", color: "#f2cc60", line: "dashed", dash: [7, 4] },
  { region: "load", label: "radius", color: "#ffffff", line: "solid", dash: [] },
] as const;

/** Counts are white, but for these. */
const COUNT_COLORS: Partial<Record<MapMark["name"], string>> = {
  none: "#9198a1",
  loading: "#0d1117c0",
  loaded: "#0d1117c0",
  failed: INK,
};

const MIN_CELL_FOR_TEXT = 13;
const MIN_CELL_FOR_GAP = 6;
/** Beyond this many loaders, the others' outlines fade so that the chunks stay readable. */
const CROWD = 6;

export function paintCells(context: CanvasRenderingContext2D, map: MapSnapshot, cell: number): void {
  const gap = cell >= MIN_CELL_FOR_GAP ? 1 : 0;
  const [hidden, rim] = [new Set(map.hidden), Math.max(1, Math.round(cell / 10))];
  context.font = `${Math.min(12, Math.floor(cell * 0.55))}px ui-monospace, monospace`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (let row = 0; row < map.side; row++) {
    for (let column = 0; column < map.side; column++) {
      const { name, color } = markInCell(map, column, row);
      const [x, y] = [Math.round(column * cell), Math.round(row * cell)];
      const [w, h] = [Math.round((column + 1) * cell) - x - gap, Math.round((row + 1) * cell) - y - gap];
      context.fillStyle = color;
      context.fillRect(x, y, w, h);
      const index = row * map.side + column;
      const hollow = hidden.has(index);
      if (hollow) {
        context.fillStyle = HIDDEN_VEIL;
        context.fillRect(x + rim, y + rim, w - 2 * rim, h - 2 * rim);
      }

      const refCount = map.refCounts[index] ?? 0;
      const counted = refCount > 0 && cell >= MIN_CELL_FOR_TEXT;
      // The count has the middle, so a square's own sign moves to its top right corner.
      if (counted) paintSign(context, name, x + w * 0.55, y, w * 0.45);
      else paintSign(context, name, x, y, w);
      if (!counted) continue;
      context.fillStyle = COUNT_COLORS[hollow ? "none" : name] ?? "#ffffffc0";
      context.fillText(shortCount(refCount), x + w / 2, y + h / 2 + 1, w - 2);
    }
  }
  context.fillStyle = UNSAVED_COLOR;
  for (const index of map.unsaved) {
    const [x, y] = [(index % map.side) * cell, Math.floor(index / map.side) * cell];
    context.beginPath();
    context.moveTo(x, y);
    context.lineTo(x + cell * 0.45, y);
    context.lineTo(x, y + cell * 0.45);
    context.fill();
  }
}

/** Gives cached and failed squares a shape as well as a colour. */
function paintSign(
  context: CanvasRenderingContext2D,
  name: MapMark["name"],
  x: number,
  y: number,
  size: number,
): void {
  if (name === "failed") paintCross(context, x, y, size, INK);
  if (name !== "cached") return;
  context.fillStyle = "#9198a1";
  context.fillRect(x + size * 0.4, y + size * 0.4, size * 0.2, size * 0.2);
}

function shortCount(count: number): string {
  return count < 1000 ? String(count) : `${Math.floor(count / 1000)}k`;
}

export function paintCross(
  context: CanvasRenderingContext2D,
  x: number,
  y: number,
  size: number,
  color: string,
): void {
  const [near, far] = [size * 0.28, size * 0.72];
  context.strokeStyle = color;
  context.lineWidth = Math.min(2, size / 8);
  context.beginPath();
  context.moveTo(x + near, y + near);
  context.lineTo(x + far, y + far);
  context.moveTo(x + far, y + near);
  context.lineTo(x + near, y + far);
  context.stroke();
}

export function paintLoaders(context: CanvasRenderingContext2D, map: MapSnapshot, cell: number): void {
  const followedLast = [...map.loaders].reverse();
  const faded = map.loaders.length > CROWD ? 0.16 : 0.55;
  context.save();
  for (const loader of followedLast) {
    const followed = loader.id === map.followed;
    context.globalAlpha = followed ? 1 : faded;
    context.lineWidth = followed ? 2 : 1;
    paintRadii(context, loader, cell, map.side);
  }
  context.restore();
  for (const loader of followedLast) paintMarker(context, loader, cell, loader.id === map.followed);
}

function paintRadii(context: CanvasRenderingContext2D, loader: MapLoader, cell: number, side: number): void {
  // Dashing a line a thousand cells long is slow, so edges stop just outside the map.
  const clip = (cells: number) => Math.min(Math.max(cells, -1), side + 1) * cell;
  RADII.forEach(({ region, color, dash }, i) => {
    const { x, y, w, h, corners = [x, y, x + w, y, x + w, y + h, x, y + h] } = loader[region];
    if (w <= 0) return;
    // Equal radii stay visible, one inside the other.
    const inset = Math.min(i * 1.5, cell / 4) - 1;
    const at = (n: number) => corners.at(n % corners.length) ?? 0;
    context.beginPath();
    for (let n = 0; n < corners.length; n += 2) {
      // The outline runs clockwise, so its inside is to the right of the way from the last corner to the next.
      const [dx, dy] = [Math.sign(at(n + 2) - at(n - 2)), Math.sign(at(n + 3) - at(n - 1))];
      context.lineTo(clip(at(n)) - dy * inset, clip(at(n + 1)) + dx * inset);
    }
    context.closePath();
    context.strokeStyle = color;
    context.setLineDash([...dash]);
    context.stroke();
  });
}

function paintMarker(
  context: CanvasRenderingContext2D,
  { x, y, heading: [dx, dy] }: MapLoader,
  cell: number,
  followed: boolean,
): void {
  const size = followed ? 6 : 4;
  context.save();
  context.translate(x * cell, y * cell);
  context.beginPath();
  if (dx === 0 && dy === 0) {
    context.arc(0, 0, size, 0, 2 * Math.PI);
  } else {
    context.rotate(Math.atan2(dy, dx));
    context.moveTo(size * 1.8, 0);
    context.lineTo(-size * 1.2, size * 1.2);
    context.lineTo(-size * 0.5, 0);
    context.lineTo(-size * 1.2, -size * 1.2);
    context.closePath();
  }
  context.strokeStyle = INK;
  context.lineWidth = 3;
  context.stroke();
  context.fillStyle = followed ? "#ffffff" : "#a5d6ff";
  context.fill();
  context.restore();
}

export function paintSelection(context: CanvasRenderingContext2D, at: Cell, cell: number): void {
  paintFrame(context, at, cell, "#56f0ff");
}

/** Marks the keyboard's place. */
export function paintCursor(context: CanvasRenderingContext2D, at: Cell, cell: number): void {
  context.setLineDash([cell / 4]);
  paintFrame(context, at, cell, "#ffffff");
  context.setLineDash([]);
}

function paintFrame(
  context: CanvasRenderingContext2D,
  [column, row]: Cell,
  cell: number,
  color: string,
): void {
  for (const [style, width] of [
    [INK, 5],
    [color, 2],
  ] as const) {
    context.strokeStyle = style;
    context.lineWidth = width;
    // Outside the square, or it would hide the colour of a small one.
    context.strokeRect(column * cell - 2, row * cell - 2, cell + 3, cell + 3);
  }
}
