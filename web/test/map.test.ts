// @vitest-environment happy-dom
import { expect, test, vi } from "vitest";
import { type ChunkExplanation, DebugMap, ExplainPanel, type MapLoader, type MapSnapshot } from "../index.js";
import { paintLoaders } from "../map-painter.js";
import { cellOfChunk, chunkInCell } from "../map-snapshot.js";
import { fromAbove } from "./maps.js";

const upright: MapSnapshot = { ...fromAbove, axes: [0, 1, 2], layered: false, center: [10, 5, 0] };

test("the top of the map is −Z from above and +Y on a 2D grid", () => {
  expect(chunkInCell(fromAbove, 2, 0)).toEqual([11, 5, -21]);
  expect(chunkInCell(upright, 2, 0)).toEqual([11, 6, 0]);
  expect(cellOfChunk(fromAbove, [11, 5, -21])).toEqual([2, 0]);
  expect(cellOfChunk(upright, [11, 6, 0])).toEqual([2, 0]);
});

test("a chunk on another layer or past the edge has no cell", () => {
  expect(cellOfChunk(fromAbove, [10, 6, -20])).toBeUndefined();
  expect(cellOfChunk(fromAbove, [12, 5, -20])).toBeUndefined();
});

test("a radius is outlined just inside its box, or along its corners if it is round", () => {
  const none = { x: 0, y: 0, w: 0, h: 0 };
  const outline = (load: MapLoader["load"]) => {
    const lineTo = vi.fn();
    const context = new Proxy({}, { get: (_, name) => (name === "lineTo" ? lineTo : () => {}) });
    const loader: MapLoader = { id: "0.1", x: 1, y: 1, heading: [0, 0], load, preload: none, unload: none };
    paintLoaders(context as CanvasRenderingContext2D, { ...fromAbove, loaders: [loader] }, 20);
    return lineTo.mock.calls.join(" ");
  };
  const box = { x: 0, y: 0, w: 2, h: 2 };
  expect(outline(box)).toBe("2,2 38,2 38,38 2,38");
  const notched = [1, 0, 1, 1, 2, 1, 2, 2, 0, 2, 0, 0];
  expect(outline({ ...box, corners: notched })).toBe("18,2 18,22 38,22 38,38 2,38 2,2");
});

test("the panel shows totals, and the reference count of the chunk under the pointer", () => {
  const onSelect = vi.fn();
  const map = new DebugMap(document.body, { onSelect });
  const canvas = map.element.getElementsByTagName("canvas").item(0);
  if (!canvas) throw new Error("the map has no canvas");
  canvas.getBoundingClientRect = () => new DOMRect(100, 50, 90, 90);
  map.update(fromAbove);
  expect(map.element.textContent).toContain("Active: 343  Events: 49  Loaders: 2");

  const topRight = { clientX: 180, clientY: 55 };
  canvas.dispatchEvent(new MouseEvent("mousemove", topRight));
  expect(map.element.textContent).toContain("(11, 5, -21)  unloading  refs 2");
  canvas.dispatchEvent(new MouseEvent("click", topRight));
  expect(onSelect).toHaveBeenCalledExactlyOnceWith([11, 5, -21]);
});

test("an explanation shows markup in an error as text, and counts the loaders it does not list", () => {
  const explanation: ChunkExplanation = {
    pos: [2, 0, -1],
    why: "attempt 2 failed",
    error: "<b>bold</b> & more",
    state: "loaded",
    residency: "failed",
    class: "visible",
    unsaved: false,
    refCount: 10_000,
    loaders: ["0.1", "1.1"],
    score: 1.5,
    terms: { distance: 0.95, direction: 0.25, lod: 0.3, visibility: 0 },
    queuePosition: 0,
    slot: -1,
    attempts: 2,
  };
  const panel = new ExplainPanel(document.body);
  panel.update(explanation);
  expect(panel.element.querySelector("b")).toBeNull();
  for (const text of ["Chunk (2, 0, -1)", explanation.error, "#0:1, #1:1 and 9998 more", "0.25 direction"]) {
    expect(panel.element.textContent).toContain(text);
  }
  panel.update(undefined);
  expect(panel.element.textContent).not.toContain("bold");
});

// tsc checks this one: a front end may fill and change these types as it could at the first release.
test("a snapshot can hold typed arrays and be changed in place", () => {
  const rect = { x: 0, y: 0, w: 1, h: 1 };
  const loader: MapLoader = {
    id: "0.1",
    x: 0,
    y: 0,
    heading: [0, 0],
    load: rect,
    preload: rect,
    unload: rect,
  };
  const snapshot: MapSnapshot = { ...fromAbove, marks: new Int8Array(9), refCounts: new Uint16Array(9) };
  snapshot.loaders = [loader];
  loader.load.w = 2;
  snapshot.active = snapshot.center[snapshot.axes[1]];
  const map = new DebugMap(document.body);
  map.update(snapshot);
  expect(map.element.textContent).toContain("Active: -20");
});
