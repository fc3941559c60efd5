import { element, fitCanvas, MUTED, PANEL_STYLE, setText } from "./dom.js";
import { tuple } from "./format.js";
import { type DebugMapOptions, MapInput } from "./map-input.js";
import { hiddenEntry, legend, markWord } from "./map-legend.js";
import { paintCells, paintCursor, paintLoaders, paintSelection } from "./map-painter.js";
import { type Cell, type ChunkPos, cellOfChunk, chunkInCell, markInCell } from "./map-snapshot.js";
import type { MapSnapshot } from "./map-wire.js";

/**
 * Draws a layer of chunks and its loaders, with totals and a legend. The squares fill the
 * parent's width, or the CSS variable `--chunkstream-map-size` if that is less.
 */
export class DebugMap {
  readonly element: HTMLElement;
  readonly #canvas = element("canvas", {
    display: "block",
    width: "100%",
    maxWidth: "var(--chunkstream-map-size, none)",
    margin: "0 auto",
    aspectRatio: "1",
    cursor: "crosshair",
  });
  readonly #totals = element("div", { marginTop: "6px", whiteSpace: "pre-wrap" });
  readonly #caption = element("div", { color: MUTED, whiteSpace: "pre-wrap" });
  readonly #hiddenEntry = hiddenEntry();
  readonly #input: MapInput;
  #map: MapSnapshot | undefined;
  #selected: ChunkPos | undefined;
  #paintedCursor = "";

  constructor(parent: Element, options: DebugMapOptions = {}) {
    this.element = element(
      "div",
      PANEL_STYLE,
      this.#canvas,
      this.#totals,
      this.#caption,
      legend(this.#hiddenEntry),
    );
    this.element.className = "chunkstream-map";
    this.#canvas.setAttribute("role", "application");
    this.#canvas.setAttribute("aria-label", "Map of chunks. The arrow keys move, and Enter selects.");
    this.#input = new MapInput(this.#canvas, {
      ...options,
      map: () => this.#map,
      pointed: () => {
        this.#describe();
        if (String(this.#input.cursor) !== this.#paintedCursor) this.#paint();
      },
      onSelect: (pos) => {
        this.select(pos);
        options.onSelect?.(pos);
      },
    });
    parent.append(this.element);
    this.update(undefined);
  }

  /** Shows a snapshot, or nothing. */
  update(map: MapSnapshot | undefined): void {
    this.#map = map;
    this.#input.mapChanged();
    setText(
      this.#totals,
      map ? `Active: ${map.active}  Events: ${map.events}  Loaders: ${map.loaderCount}` : "",
    );
    this.#hiddenEntry.style.display = map?.hidden ? "flex" : "none";
    this.#describe();
    this.#paint();
  }

  /** Outlines a chunk, or none. */
  select(pos: ChunkPos | undefined): void {
    if (String(pos) === String(this.#selected)) return;
    this.#selected = pos;
    this.#paint();
  }

  /** Gives the map the keyboard. */
  focus(): void {
    this.#canvas.focus();
  }

  #paint(): void {
    const [map, cursor] = [this.#map, this.#input.cursor];
    this.#paintedCursor = String(cursor);
    const context = fitCanvas(this.#canvas);
    const size = this.#canvas.clientWidth;
    context?.clearRect(0, 0, size + 1, size + 1);
    if (!map || !context) return;
    const cell = size / map.side;
    paintCells(context, map, cell);
    paintLoaders(context, map, cell);
    const selected = this.#selected && cellOfChunk(map, this.#selected);
    if (selected) paintSelection(context, selected, cell);
    if (cursor) paintCursor(context, cursor, cell);
  }

  #describe(): void {
    setText(this.#caption, this.#map ? caption(this.#map, this.#input.pointed) : "Waiting for the map");
  }
}

function caption(map: MapSnapshot, cell: Cell | undefined): string {
  if (cell) {
    const index = cell[1] * map.side + cell[0];
    const word = markWord(markInCell(map, ...cell)) + (map.hidden?.includes(index) ? ", not shown" : "");
    return `${tuple(chunkInCell(map, ...cell))}  ${word}  refs ${map.refCounts[index] ?? 0}`;
  }
  const [across, down] = map.axes;
  return `Centre: ${tuple(map.center)}  ${"XYZ"[across]} →  ${"XYZ"[down]} ${down === 1 ? "↑" : "↓"}`;
}
