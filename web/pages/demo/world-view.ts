import { fitCanvas } from "../../dom.js";
import { paintCross, paintLoaders, paintSelection } from "../../map-painter.js";
import { type ChunkPos, cellOfChunk, chunkInCell, markInCell } from "../../map-snapshot.js";
import type { MapSnapshot } from "../../map-wire.js";
import type { Description } from "./protocol.js";

const BACKGROUND = "#07090d";
const MIN_CHUNK_PIXELS = 28;
const MAX_CHUNK_PIXELS = 640;
/** How many chunks fit the shorter side at the start: the default UnloadRadius and a margin. */
const STARTING_CHUNKS = 11.8;

/** What is laid over a chunk in each state. A loaded chunk is left as it is. */
const TINTS: Partial<Record<ReturnType<typeof markInCell>["name"], string>> = {
  queued: "#1f427d66",
  loading: "#4c9affaa",
  preloaded: "#07090d55",
  unloading: "#b3261e66",
  cached: "#07090dc0",
  failed: "#e85ae055",
};

interface Chunk {
  image: HTMLCanvasElement;
  rects: Uint8Array;
}

/** Draws the tiles around the player, who stays in the middle. */
export class WorldView {
  tint = true;
  colliders = false;
  selected: ChunkPos | undefined;

  readonly #canvas: HTMLCanvasElement;
  readonly #world: Description;
  readonly #chunks = new Map<string, Chunk>();
  #scene: MapSnapshot | undefined;
  #chunkPixels: number;
  /** Each tile's colour, as the four bytes of a pixel. */
  readonly #palette: Uint32Array;

  constructor(canvas: HTMLCanvasElement, world: Description) {
    this.#canvas = canvas;
    this.#world = world;
    this.#palette = new Uint32Array(Uint8Array.from(world.palette.flatMap((rgb) => [...rgb, 255])).buffer);
    const side = Math.min(canvas.clientWidth, canvas.clientHeight);
    this.#chunkPixels = Math.max(Math.round(side / STARTING_CHUNKS), MIN_CHUNK_PIXELS);
  }

  /** How many chunks on each side of the player can be on screen. */
  get reach(): number {
    return Math.ceil(Math.max(this.#canvas.clientWidth, this.#canvas.clientHeight) / 2 / this.#chunkPixels);
  }

  zoom(factor: number): void {
    this.#chunkPixels = Math.min(Math.max(this.#chunkPixels * factor, MIN_CHUNK_PIXELS), MAX_CHUNK_PIXELS);
  }

  put(x: number, y: number, tiles: Uint8Array, rects: Uint8Array): void {
    const size = this.#world.chunkSize;
    const pixels = new ImageData(size, size);
    const colors = new Uint32Array(pixels.data.buffer);
    tiles.forEach((tile, i) => {
      const fromTop = size - 1 - Math.floor(i / size);
      colors[fromTop * size + (i % size)] = this.#palette[tile] ?? 0;
    });
    const image = Object.assign(document.createElement("canvas"), { width: size, height: size });
    image.getContext("2d")?.putImageData(pixels, 0, 0);
    this.#chunks.set(`${x},${y}`, { image, rects });
  }

  drop(x: number, y: number): void {
    this.#chunks.delete(`${x},${y}`);
  }

  show(scene: MapSnapshot): void {
    this.#scene = scene;
  }

  /** Returns the place in the world, in tiles, that lies this many pixels from the player. */
  locate(right: number, down: number): { x: number; y: number } | undefined {
    const scene = this.#scene;
    const player = scene?.loaders[0];
    if (!scene || !player) return undefined;
    const [left, top] = chunkInCell(scene, 0, 0);
    return {
      x: (left + player.x + right / this.#cell) * this.#world.chunkSize,
      y: (top + 1 - player.y - down / this.#cell) * this.#world.chunkSize,
    };
  }

  /** A whole number of pixels, or seams would show between chunks. */
  get #cell(): number {
    return Math.round(this.#chunkPixels);
  }

  draw(): void {
    const scene = this.#scene;
    const player = scene?.loaders[0];
    const context = fitCanvas(this.#canvas);
    if (!scene || !player || !context) return;
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const cell = this.#cell;
    context.fillStyle = BACKGROUND;
    context.fillRect(0, 0, width, height);
    context.translate(Math.round(width / 2 - player.x * cell), Math.round(height / 2 - player.y * cell));
    context.imageSmoothingEnabled = cell * devicePixelRatio < 2 * this.#world.chunkSize;

    for (let row = 0; row < scene.side; row++) {
      if (Math.abs(row + 0.5 - player.y) * cell > (height + cell) / 2) continue;
      for (let column = 0; column < scene.side; column++) {
        if (Math.abs(column + 0.5 - player.x) * cell > (width + cell) / 2) continue;
        this.#drawChunk(context, scene, column, row);
      }
    }
    paintLoaders(context, scene, cell);
    const selected = this.selected && cellOfChunk(scene, this.selected);
    if (selected) paintSelection(context, selected, cell);
  }

  #drawChunk(context: CanvasRenderingContext2D, scene: MapSnapshot, column: number, row: number): void {
    const cell = this.#cell;
    const [left, top] = [column * cell, row * cell];
    const [x, y] = chunkInCell(scene, column, row);
    const chunk = this.#chunks.get(`${x},${y}`);
    if (chunk) context.drawImage(chunk.image, left, top, cell, cell);
    if (chunk && this.colliders) this.#drawColliders(context, chunk.rects, left, top + cell);
    if (!this.tint) return;

    const { name, color } = markInCell(scene, column, row);
    const tint = TINTS[name];
    if (tint) {
      context.fillStyle = tint;
      context.fillRect(left, top, cell, cell);
    }
    if (name === "failed") paintCross(context, left, top, cell, color);
    context.fillStyle = chunk ? "#00000038" : "#ffffff0d";
    context.fillRect(left, top, cell, 1);
    context.fillRect(left, top, 1, cell);
  }

  #drawColliders(context: CanvasRenderingContext2D, rects: Uint8Array, left: number, bottom: number): void {
    const tile = this.#cell / this.#world.chunkSize;
    context.strokeStyle = "#56f0ff";
    context.lineWidth = Math.min(1, tile / 3);
    context.beginPath();
    for (let i = 0; i < rects.length; i += 4) {
      const [x = 0, y = 0, w = 0, h = 0] = rects.subarray(i, i + 4);
      context.rect(left + x * tile, bottom - (y + h) * tile, w * tile, h * tile);
    }
    context.stroke();
  }
}
