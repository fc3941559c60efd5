import { listenToGestures, type Point, pointIn } from "./gestures.js";
import { type Cell, type ChunkPos, chunkInCell } from "./map-snapshot.js";
import type { MapSnapshot } from "./map-wire.js";

export interface DebugMapOptions {
  /** Called with the chunk that the user clicked, or chose with the arrow keys and Enter. */
  onSelect?: (pos: ChunkPos) => void;
  /** Makes the map draggable. Called with the chunk that the user wants in the middle. */
  onPan?: (center: ChunkPos) => void;
  /** Called on a pinch, or on + or −. Above 1, the user wants larger squares. */
  onZoom?: (factor: number) => void;
}

const ARROWS: Record<string, Cell> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
export const ZOOM_STEP = 1.5;
const PINCH_STEP = 1.2;
const ZOOMS: Record<string, number> = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };

interface Host extends DebugMapOptions {
  map(): MapSnapshot | undefined;
  /** The pointer or the cursor has moved. */
  pointed(): void;
}

/** Turns the mouse, fingers and keys on a map's canvas into cells and chunks. */
export class MapInput {
  readonly #canvas: HTMLElement;
  readonly #host: Host;
  #mouse: Point | undefined;
  /** The keyboard's place, in cells from the middle, so that it keeps up with a map that moves. */
  #cursor: Cell | undefined;
  /** The centre that the arrows last asked for, until a map has it. Further presses build on it. */
  #heading: ChunkPos | undefined;
  /** The map as it was when a drag began. */
  #grabbed: MapSnapshot | undefined;
  #pinched = 1;

  constructor(canvas: HTMLElement, host: Host) {
    this.#canvas = canvas;
    this.#host = host;
    const point = (mouse: Point | undefined, cursor: Cell | undefined) => {
      [this.#mouse, this.#cursor] = [mouse, cursor];
      if (!cursor) this.#heading = undefined;
      host.pointed();
    };
    canvas.tabIndex = 0;
    canvas.addEventListener("mousemove", (event) => point(pointIn(canvas, event), undefined));
    canvas.addEventListener("mouseleave", () => point(undefined, this.#cursor));
    canvas.addEventListener("focus", () => canvas.matches(":focus-visible") && point(undefined, [0, 0]));
    canvas.addEventListener("blur", () => point(this.#mouse, undefined));
    canvas.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.#press(event.key)) return;
      event.preventDefault();
      host.pointed();
    });
    listenToGestures(canvas, {
      tap: (at) => this.#select(this.#cellAt(at)),
      drag: host.onPan && ((from, to) => this.#drag(from, to)),
      release: () => {
        this.#grabbed = undefined;
      },
      pinch: (factor) => this.#pinch(factor),
    });
  }

  /** The cell that the keyboard is on, if it is in use. */
  get cursor(): Cell | undefined {
    const map = this.#host.map();
    if (!map || !this.#cursor) return undefined;
    const reach = (map.side - 1) / 2;
    const fit = (offset: number) => reach + Math.min(Math.max(offset, -reach), reach);
    return [fit(this.#cursor[0]), fit(this.#cursor[1])];
  }

  /** The cell under the keyboard's cursor or the mouse. */
  get pointed(): Cell | undefined {
    return this.cursor ?? (this.#mouse && this.#cellAt(this.#mouse));
  }

  /** Call it when the host has a new map. */
  mapChanged(): void {
    const map = this.#host.map();
    if (!map || String(map.center) === String(this.#heading)) this.#heading = undefined;
  }

  /** Returns whether the key is one of the map's. */
  #press(key: string): boolean {
    const shown = this.#host.map();
    if (!shown) return false;
    const map: MapSnapshot = { ...shown, center: [...(this.#heading ?? shown.center)] };
    const reach = (map.side - 1) / 2;
    const [column, row] = this.cursor ?? [reach, reach];
    const [arrow, zoom] = [ARROWS[key], ZOOMS[key]];
    if (arrow) {
      const [right, down] = [column + arrow[0] - reach, row + arrow[1] - reach];
      this.#cursor = [right, down];
      if (this.#host.onPan && Math.max(Math.abs(right), Math.abs(down)) > reach) {
        this.#heading = chunkInCell(map, reach + arrow[0], reach + arrow[1]);
        this.#host.onPan(this.#heading);
      }
    } else if (key === "Enter" || key === " ") {
      this.#host.onSelect?.(chunkInCell(map, column, row));
    } else if (zoom && this.#host.onZoom) {
      this.#host.onZoom(zoom);
    } else {
      return false;
    }
    return true;
  }

  #select(cell: Cell | undefined): void {
    const map = this.#host.map();
    if (map && cell) this.#host.onSelect?.(chunkInCell(map, ...cell));
  }

  #drag(from: Point, to: Point): void {
    this.#grabbed ??= this.#host.map();
    const map = this.#grabbed;
    if (!map) return;
    const cell = this.#canvas.getBoundingClientRect().width / map.side;
    const middle = (moved: number) => (map.side - 1) / 2 - Math.round(moved / cell);
    this.#host.onPan?.(chunkInCell(map, middle(to.x - from.x), middle(to.y - from.y)));
  }

  /** A map zooms by whole cells, so small movements are saved up. */
  #pinch(factor: number): void {
    this.#pinched *= factor;
    if (Math.max(this.#pinched, 1 / this.#pinched) < PINCH_STEP) return;
    this.#host.onZoom?.(this.#pinched);
    this.#pinched = 1;
  }

  #cellAt({ x, y }: Point): Cell | undefined {
    const side = this.#host.map()?.side ?? 0;
    const { width, height } = this.#canvas.getBoundingClientRect();
    const [column, row] = [Math.floor((x / width) * side), Math.floor((y / height) * side)];
    return column >= 0 && column < side && row >= 0 && row < side ? [column, row] : undefined;
  }
}
