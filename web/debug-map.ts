import { element, fitCanvas, MUTED, PANEL_STYLE, setText } from "./dom.js";
import { tuple } from "./format.js";
import { INK, paintCells, paintLoaders, paintSelection, RADII, UNSAVED_COLOR } from "./map-painter.js";
import {
  type ChunkPos,
  cellOfChunk,
  chunkInCell,
  MAP_MARKS,
  type MapSnapshot,
  markInCell,
} from "./map-snapshot.js";

export interface DebugMapOptions {
  /** Called with the chunk that the user clicked. */
  onSelect?: (pos: ChunkPos) => void;
}

/** Draws a layer of chunks and its loaders, with totals and a legend. It fills its parent's width. */
export class DebugMap {
  readonly element: HTMLElement;
  readonly #canvas = element("canvas", { display: "block", width: "100%", aspectRatio: "1" });
  readonly #totals = element("div", { marginTop: "6px", whiteSpace: "pre-wrap" });
  readonly #caption = element("div", { color: MUTED, whiteSpace: "pre-wrap" });
  #map: MapSnapshot | undefined;
  #selected: ChunkPos | undefined;
  #pointer: MouseEvent | undefined;

  constructor(parent: Element, { onSelect }: DebugMapOptions = {}) {
    this.element = element("div", PANEL_STYLE, this.#canvas, this.#totals, this.#caption, legend());
    this.element.className = "chunkstream-map";
    this.#canvas.setAttribute("role", "img");
    this.#canvas.setAttribute("aria-label", "Map of chunks");
    this.#canvas.style.cursor = "crosshair";
    this.#canvas.addEventListener("mousemove", (event) => this.#point(event));
    this.#canvas.addEventListener("mouseleave", () => this.#point(undefined));
    this.#canvas.addEventListener("click", (event) => {
      const cell = this.#cellUnder(event);
      if (!this.#map || !cell) return;
      const pos = chunkInCell(this.#map, ...cell);
      this.select(pos);
      onSelect?.(pos);
    });
    parent.append(this.element);
  }

  update(map: MapSnapshot): void {
    this.#map = map;
    setText(this.#totals, `Active: ${map.active}  Events: ${map.events}  Loaders: ${map.loaderCount}`);
    this.#point(this.#pointer);
    this.#paint();
  }

  /** Outlines a chunk, or none. */
  select(pos: ChunkPos | undefined): void {
    this.#selected = pos;
    this.#paint();
  }

  #paint(): void {
    const map = this.#map;
    const context = map && fitCanvas(this.#canvas);
    if (!map || !context) return;
    const size = this.#canvas.clientWidth;
    const cell = size / map.side;
    context.clearRect(0, 0, size + 1, size + 1);
    paintCells(context, map, cell);
    paintLoaders(context, map, cell);
    const selected = this.#selected && cellOfChunk(map, this.#selected);
    if (selected) paintSelection(context, selected, cell);
  }

  #point(pointer: MouseEvent | undefined): void {
    this.#pointer = pointer;
    const map = this.#map;
    if (!map) return;
    const cell = pointer && this.#cellUnder(pointer);
    if (cell) {
      const refCount = map.refCounts[cell[1] * map.side + cell[0]] ?? 0;
      const mark = markInCell(map, ...cell).name;
      setText(this.#caption, `${tuple(chunkInCell(map, ...cell))}  ${mark}  refs ${refCount}`);
    } else {
      const [across, down] = map.axes;
      const directions = `${"XYZ"[across]} →  ${"XYZ"[down]} ${down === 1 ? "↑" : "↓"}`;
      setText(this.#caption, `Centre: ${tuple(map.center)}  ${directions}`);
    }
  }

  #cellUnder({ clientX, clientY }: MouseEvent): [number, number] | undefined {
    const side = this.#map?.side ?? 0;
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    const column = Math.floor(((clientX - left) / width) * side);
    const row = Math.floor(((clientY - top) / height) * side);
    return column >= 0 && column < side && row >= 0 && row < side ? [column, row] : undefined;
  }
}

function legend(): HTMLElement {
  const entry = (label: string, look: Partial<CSSStyleDeclaration>, glyph = "") => {
    const box = { width: "12px", height: "12px", lineHeight: "12px", textAlign: "center", flex: "none" };
    const swatch = element("span", { ...box, boxSizing: "border-box", ...look }, glyph);
    return element("span", { display: "flex", alignItems: "center", gap: "5px" }, swatch, label);
  };
  const glyphs: Record<string, string> = { cached: "·", failed: "×" };
  return element(
    "div",
    { display: "flex", flexWrap: "wrap", gap: "1px 12px", marginTop: "6px", fontSize: "11px", color: MUTED },
    ...MAP_MARKS.slice(1).map(({ name, color }) =>
      entry(name, { background: color, color: name === "failed" ? INK : "#ffffff" }, glyphs[name]),
    ),
    entry("unsaved", { background: `linear-gradient(135deg, ${UNSAVED_COLOR} 35%, #161b22 35%)` }),
    ...[...RADII].reverse().map(({ label, color, line }) => entry(label, { border: `1px ${line} ${color}` })),
    entry("references", { color: "#ffffff" }, "2"),
  );
}
