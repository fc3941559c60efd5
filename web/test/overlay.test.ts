// @vitest-environment happy-dom
import { expect, onTestFinished, test, vi } from "vitest";
import { type DiagnosticsDigest, StatsOverlay, StatsWindow } from "../index.js";
import * as game from "./fixture/game.js";
import { digestWith } from "./frames.js";

function show(...digests: Partial<DiagnosticsDigest>[]) {
  const overlay = new StatsOverlay(document.body);
  for (const digest of digests) overlay.update(digestWith(digest));
  const lines = overlay.element.textContent.split("\n");
  return {
    lines,
    stream: lines.find((line) => line.startsWith("Stream:")),
    color: overlay.element.querySelector<HTMLElement>("[data-state]")?.style.color,
  };
}

test("the overlay shows the stream below fps, frame time, camera, atlas and memory", () => {
  const { lines } = show({
    fps: 59.9,
    frameTimeMs: 16.69,
    worstFrameTimeMs: 21,
    cameraX: 70.2,
    cameraY: -0.2,
    cameraZ: -20,
    cameraYaw: 90,
    cameraPitch: -15,
    loadedChunks: 376,
    atlasUsed: 40,
    atlasTotal: 512,
    wasmMemoryBytes: 12 * 2 ** 20,
    streamingState: "loading",
    budgetUsed: 2,
    chunkBudget: 4,
    pendingChunks: 12,
    cachedChunks: 45,
    cameraChunkX: 2,
    cameraChunkZ: -1,
  });
  expect(lines).toEqual([
    "FPS: 60",
    "Frame: 16.7 ms (worst 21.0)",
    "Camera: (70, 0, -20)",
    "Yaw: 90°  Pitch: -15°",
    "Resident: 376  Atlas: 40/512",
    "Memory: 12.0 MiB",
    "Stream: Loading ■■□□ 2/4",
    "Pending: 12  Outside radius: 45",
    "Chunk: (2, 0, -1)",
  ]);
});

test.each([
  ["idle", "Idle", "green", "#3fb950"],
  ["loading", "Loading", "yellow", "#e3b341"],
  ["stalled", "Stalled", "red", "#f85149"],
] as const)("the state %s reads %s, in %s", (streamingState, label, _name, color) => {
  expect(show({ streamingState, chunkBudget: 1 })).toMatchObject({ stream: `Stream: ${label} □ 0/1`, color });
});

test.each([
  [0, 1000, "□□□□□□□□□□ 0/1000"],
  [1, 1000, "■□□□□□□□□□ 1/1000"],
  [500, 1000, "■■■■■□□□□□ 500/1000"],
  [1000, 1000, "■■■■■■■■■■ 1000/1000"],
  [5.5, 4, "■■■■ 5.5/4"],
  [0.25, 4, "■□□□ 0.3/4"],
])("spending %d of a budget of %d shows %s", (budgetUsed, chunkBudget, bar) => {
  expect(show({ streamingState: "loading", budgetUsed, chunkBudget }).stream).toBe(`Stream: Loading ${bar}`);
});

test("a pause is named while it lasts", () => {
  const paused = { streamingState: "stalled", stallReason: "paused", chunkBudget: 4 } as const;
  expect(show(paused).stream).toBe("Stream: Stalled □□□□ 0/4");
  expect(show(paused).lines.at(-1)).toBe("Reason: paused");
  expect(show(paused, { chunkBudget: 4 }).lines.at(-1)).toBe("Chunk: (0, 0, 0)");
});

test("failed loads and failing saves get a line each", () => {
  const { lines } = show({ failedChunks: 3, saveFailing: true, unsavedChunks: 8 });
  expect(lines.slice(-2)).toEqual(["Failed: 3", "Saving fails: 8 unsaved"]);
});

test.each([0, -1, Number.NaN])("a budget of %d has no bar", (chunkBudget) => {
  expect(show({ chunkBudget, budgetUsed: 2 }).stream).not.toMatch(/[■□]/);
});

test.each([
  ["loading", "keeping_up", "yes"],
  ["loading", "catching_up", "catching up"],
  ["loading", "behind", "no"],
  ["stalled", "keeping_up", "no"],
] as const)("a stream that is %s and %s reads Keeps up: %s", (streamingState, pace, word) => {
  expect(show({ streamingState, pace }).lines).toContain(`Keeps up: ${word}`);
});

test("a game's stats get a line each if its schema says overlay, summed up as it says", () => {
  const frames = new StatsWindow(game.STATS);
  frames.push([10, 3, 0, 0, 1]);
  frames.push([15, 4, 1, 0, 2]);
  const overlay = new StatsOverlay(document.body);
  overlay.update(digestWith({}), frames.readings());
  expect(overlay.element.textContent.split("Chunk: (0, 0, 0)\n")[1]).toBe(
    "Gold mined: 15 coins\nArrows shot: 7\nSky: heavy rain\nNight: no",
  );
});

test("an engine stat gets a line as soon as the schema says overlay", async () => {
  vi.resetModules();
  vi.doMock(import("../stats-layout.js"), async (original) => {
    const layout = await original();
    const chosen = ["stall_reason", "in_flight_chunks", "wasm_memory_bytes"];
    return {
      ...layout,
      STATS: layout.STATS.map((stat) => ({ ...stat, overlay: chosen.includes(stat.name) })),
    };
  });
  onTestFinished(() => void vi.doUnmock("../stats-layout.js"));
  const overlay = new (await import("../overlay.js")).StatsOverlay(document.body);
  overlay.update(digestWith({ stallReason: "no_slot", inFlightChunks: 3, wasmMemoryBytes: 3 * 2 ** 19 }));
  expect(overlay.element.textContent).toMatch(
    /\nWasm memory bytes: 1.5 MiB\nStall reason: no slot\nIn flight chunks: 3$/,
  );
});

test("players who wait for the network are not said to be kept up with", () => {
  const { lines } = show({ pace: "keeping_up", throttledLoaders: 200, sentBytes: 2 ** 20 });
  expect(lines).toContain("Keeps up: 200 players wait for the network");
  expect(lines).toContain("Sent: 1.0 MiB");
  expect(show({ pace: "behind", throttledLoaders: 1 }).lines).toContain(
    "Keeps up: no, and 1 player waits for the network",
  );
});
