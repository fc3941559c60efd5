import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { decodeFrameStats, STAT_COUNT } from "../../index.js";
import { goCommand, type Server, startServer } from "../go.js";
import { type Tab, useChromium } from "./chromium.js";

declare function collectFrameStats(): Float32Array;
declare function isAnimating(): boolean;
declare function isChunkLoadedAt(...position: unknown[]): boolean;
declare var takeAnimationCompleted: () => boolean;
declare var takes: boolean[];

const webdemo = goCommand("./cmd/webdemo");
const open = useChromium();
const OVERLAY = ".chunkstream-overlay";
const EXPLAIN = ".chunkstream-explain";
let server: Server;
let tab: Tab;

beforeAll(async () => {
  server = await startServer(webdemo.path, "-http", "127.0.0.1:0");
});
afterAll(() => server?.stop());

beforeEach(async () => {
  tab = await open(server.url);
});
afterEach(() => {
  expect(tab.problems).toEqual([]);
});

function worker() {
  const [first] = tab.page.workers();
  if (!first) throw new Error("the page has no worker");
  return first;
}

async function stats() {
  return decodeFrameStats(await worker().evaluate(() => [...collectFrameStats()]));
}

const idle = () => expect.poll(tab.text(OVERLAY)).toContain("Stream: Idle");

/** The colour on screen this far right of the player. */
function pixelAt(right: number) {
  return tab.page.locator("#world").evaluate((canvas: HTMLCanvasElement, dx) => {
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy?.drawImage(canvas, canvas.width / 2 + dx, canvas.height / 2, 1, 1, 0, 0, 1, 1);
    return [...(copy?.getImageData(0, 0, 1, 1).data ?? [])].slice(0, 3);
  }, right);
}

async function clickWorld(right: number) {
  const box = await tab.page.locator("#world").boundingBox();
  if (!box) throw new Error("the world is not shown");
  await tab.page.mouse.click(box.x + box.width / 2 + right, box.y + box.height / 2);
}

test("the page goes from Loading to Idle", async () => {
  // Recorded in the page, since the first state may pass between two polls.
  await tab.page.addInitScript((selector) => {
    new MutationObserver(() => {
      const state = document.querySelector(`${selector} [data-state]`)?.textContent;
      if (state && !document.title.endsWith(state)) document.title += ` ${state}`;
    }).observe(document, { subtree: true, childList: true });
  }, OVERLAY);
  await tab.page.reload();
  await idle();
  expect(await tab.page.title()).toMatch(/WebAssembly Loading.* Idle$/);
  expect(await tab.text(OVERLAY)()).toContain("Pending: 0");
  await expect.poll(async () => (await stats()).loadedChunks).toBe(81);
});

test("the module's functions are on the worker's globalThis, and bad arguments do not end it", async () => {
  await idle();
  const { cameraX, cameraY, wasmMemoryBytes } = await stats();
  expect(wasmMemoryBytes).toBeGreaterThan(1e6);
  const answers = await worker().evaluate(
    ([x = 0, y]) => ({
      frame: [collectFrameStats().constructor.name, collectFrameStats().length],
      here: isChunkLoadedAt(x, y, 0),
      far: isChunkLoadedAt(x + 64_000, y, 0),
      bad: [isChunkLoadedAt(), isChunkLoadedAt("a", 1n, {}), isChunkLoadedAt(Number.NaN, y, 0)],
      flight: [isAnimating(), takeAnimationCompleted()],
    }),
    [cameraX, cameraY],
  );
  expect(answers).toEqual({
    frame: ["Float32Array", STAT_COUNT],
    here: true,
    far: false,
    bad: [false, false, false],
    flight: [false, false],
  });
});

test("the player follows the keyboard, and the stream follows the player", async () => {
  await idle();
  const start = await stats();
  await tab.page.keyboard.down("KeyD");
  await expect.poll(async () => (await stats()).cameraChunkX).toBeGreaterThan(start.cameraChunkX + 3);
  await tab.page.keyboard.up("KeyD");
  expect((await stats()).cameraY).toBe(start.cameraY);

  await tab.page.keyboard.down("ArrowUp");
  await expect.poll(async () => (await stats()).cameraChunkY).toBeGreaterThan(start.cameraChunkY);
  await tab.page.keyboard.up("ArrowUp");
  await expect
    .poll(async () => {
      const now = await stats();
      const loaded = await worker().evaluate((s) => isChunkLoadedAt(s.cameraX + 192, s.cameraY, 0), now);
      return loaded && (await tab.text(OVERLAY)()).includes(`(${now.cameraChunkX}, ${now.cameraChunkY}, 0)`);
    })
    .toBe(true);
});

test("a flight ends with takeAnimationCompleted() true exactly once", async () => {
  await idle();
  const start = await stats();
  // The worker asks at every frame; this keeps each answer.
  await worker().evaluate(() => {
    const take = takeAnimationCompleted;
    Object.assign(globalThis, { takes: [] });
    takeAnimationCompleted = () => {
      takes.push(take());
      return takes.at(-1) === true;
    };
  });
  await tab.page.keyboard.press("KeyF");
  await expect.poll(() => worker().evaluate(() => isAnimating())).toBe(true);
  await expect.poll(tab.text("#flights")).toBe("Flights: 1");
  await expect.poll(() => worker().evaluate(() => takes.length - takes.indexOf(true))).toBeGreaterThan(30);
  expect(await worker().evaluate(() => [isAnimating(), takes.filter(Boolean).length])).toEqual([false, 1]);
  expect((await stats()).cameraChunkX).toBe(start.cameraChunkX + 24);
  await idle();
});

test("the controls pause, and change the radii, the budget and the weights", async () => {
  await idle();
  const { page, text } = tab;
  await page.getByLabel("Pause").check();
  await page.locator("#radius").fill("6");
  await expect.poll(text(OVERLAY)).toMatch(/Stream: Stalled[\s\S]*Reason: paused/);
  expect(await page.locator("#unloadRadius").inputValue()).toBe("6");

  await clickWorld(6 * 68);
  await expect.poll(text(EXPLAIN)).toMatch(/streaming is paused[\s\S]*0\.50 direction/);
  await page.locator("#direction").fill("2");
  await expect.poll(text(EXPLAIN)).toContain("2.00 direction");

  await page.locator("#budget").fill("9");
  await page.getByLabel("Pause").uncheck();
  await expect.poll(text(OVERLAY)).toMatch(/Idle □{9} 0\/9[\s\S]*Pending: 0/);
  expect((await stats()).loadedChunks).toBe(13 * 13);
});

test("an added loader shares the chunks under it", async () => {
  await idle();
  await clickWorld(0);
  await expect.poll(tab.text(EXPLAIN)).toMatch(/Resident\.[\s\S]*Loaders\s+[\d.]+\n/);
  await tab.page.keyboard.press("KeyL");
  await expect.poll(tab.text(".chunkstream-map")).toContain("Loaders: 2");
  await expect.poll(tab.text(EXPLAIN)).toMatch(/Loaders\s+[\d.]+, [\d.]+/);
  await tab.page.getByRole("button", { name: "Remove loaders" }).click();
  await expect.poll(tab.text(".chunkstream-map")).toContain("Loaders: 1");
});

test("digging takes the wall under the pointer off the screen", async () => {
  await idle();
  await tab.page.getByLabel("Chunk states").uncheck();
  const brightness = async (right: number) => Math.max(...(await pixelAt(right)));
  let wall = 30;
  while (wall < 200 && (await brightness(wall)) < 90) wall += 3;
  expect(wall).toBeLessThan(200);

  await tab.page.getByRole("button", { name: "Dig" }).click();
  await clickWorld(wall);
  await expect.poll(() => brightness(wall)).toBeLessThan(40);
});
