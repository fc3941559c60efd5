import { expect, test } from "vitest";
import { STAT_COUNT } from "../../index.js";
import { useDemo } from "./demo.js";
import { EXPLAIN, LETTERBOX, MAP, OVERLAY, PHONE, SQUARES, type Tab } from "./tab.js";

declare function collectFrameStats(): Float32Array;
declare function isAnimating(): boolean;
declare function isChunkLoadedAt(...position: unknown[]): boolean;
declare var takeAnimationCompleted: () => boolean;
declare var takes: boolean[];
declare const pictures: { drawnAt: number[]; scenes: number; shown?: { fps: number; truth: number } };

const { visit, worker, stats, idle, clickWorld } = useDemo();

/** The colour on screen this far right of the player. */
function pixelAt({ page }: Tab, right: number) {
  return page.locator("#world").evaluate((canvas: HTMLCanvasElement, dx) => {
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy?.drawImage(canvas, canvas.width / 2 + dx, canvas.height / 2, 1, 1, 0, 0, 1, 1);
    return [...(copy?.getImageData(0, 0, 1, 1).data ?? [])].slice(0, 3);
  }, right);
}

/** Runs in the page, since the first state may pass between two polls. */
function recordStatesInTitle(overlay: string) {
  new MutationObserver(() => {
    const state = document.querySelector(`${overlay} [data-state]`)?.textContent;
    if (state && !document.title.endsWith(state)) document.title += ` ${state}`;
  }).observe(document, { subtree: true, childList: true });
}

test("the page goes from Loading to Idle", async () => {
  const tab = await visit({ prepare: (page) => page.addInitScript(recordStatesInTitle, OVERLAY) });
  expect(await tab.page.title()).toMatch(/WebAssembly Loading.* Idle$/);
  expect(await tab.text(OVERLAY)()).toContain("Pending: 0");
  await expect.poll(async () => (await stats()).loadedChunks).toBe(81);
});

test("the module's functions are on the worker's globalThis, and bad arguments do not end it", async () => {
  await visit();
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
  const tab = await visit();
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
  const tab = await visit();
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
  const tab = await visit();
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
  const tab = await visit();
  await clickWorld(0);
  await expect.poll(tab.text(EXPLAIN)).toMatch(/Loaded: in memory[\s\S]*1 loader: #0:1\n/);
  await tab.page.keyboard.press("KeyL");
  await expect.poll(tab.text(MAP)).toContain("Loaders: 2");
  await expect.poll(tab.text(EXPLAIN)).toMatch(/2 loaders: #0:1, #1:1/);
  await tab.page.getByRole("button", { name: "Remove loaders" }).click();
  await expect.poll(tab.text(MAP)).toContain("Loaders: 1");
});

test("digging takes the wall under the pointer off the screen, and counts in the demo's own stat", async () => {
  const tab = await visit();
  await tab.page.getByLabel("Chunk states").uncheck();
  const brightness = async (right: number) => Math.max(...(await pixelAt(tab, right)));
  let wall = 30;
  while (wall < 200 && (await brightness(wall)) < 90) wall += 3;
  expect(wall).toBeLessThan(200);

  expect(await tab.text(OVERLAY)()).toContain("Dug: 0 tiles");
  await tab.page.getByRole("button", { name: "Dig" }).click();
  await clickWorld(wall);
  await expect.poll(() => brightness(wall)).toBeLessThan(40);
  await expect.poll(tab.text(OVERLAY)).toMatch(/Dug: [1-9]\d* tiles/);
});

test("holding A turns the player round, and F then flies that way", async () => {
  const { page, text } = await visit();
  await page.keyboard.down("KeyA");
  await expect.poll(text(OVERLAY)).toContain("Yaw: -90°");
  await page.keyboard.up("KeyA");
  const start = await stats();
  await page.keyboard.press("KeyF");
  await expect.poll(async () => (await stats()).cameraChunkX).toBeLessThan(start.cameraChunkX - 2);
});

test("a first visit says what the page is, and names what limits the stream unless it is idle", async () => {
  const { page, text, inSight } = await visit();
  expect(await text("#intro")()).toMatch(/world.*chunks.*loads/);
  for (const line of ["#intro", "#limit"]) expect(await inSight(line, 0.1, 0.2)(), line).toBe(true);
  expect(await text("#limit")()).toMatch(/^Nothing limits the stream/);
  await page.locator("#budget").fill("32");
  await page.locator("#latencyMs").fill("1000");
  await page.locator("#radius").fill("16");
  await expect
    .poll(text("#limit"))
    .toMatch(/^Latency limits the stream: 4 workers bring [\d.]+ chunks? a frame/);
  await page.locator("#budget").fill("1");
  await page.locator("#latencyMs").fill("0");
  await expect.poll(text("#limit")).toBe("Budget limits the stream: 1 chunk a frame.");
});

/** Runs in the page. It counts the engine's scenes and the pictures drawn, and sets each FPS shown beside the truth. */
function recordPictures(overlay: string) {
  const seen: typeof pictures = { drawnAt: [], scenes: 0 };
  Object.assign(globalThis, { pictures: seen });
  globalThis.Worker = class extends Worker {
    constructor(url: string | URL) {
      super(url);
      this.addEventListener("message", ({ data }) => {
        if (data.type === "scene") seen.scenes++;
      });
    }
  };
  // The world's picture is the only one that moves its origin, and it does so once.
  const { translate } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.translate = function (x, y) {
    const now = Number(document.timeline.currentTime);
    if (this.canvas.id === "world" && seen.drawnAt.at(-1) !== now) seen.drawnAt.push(now);
    translate.call(this, x, y);
  };
  new MutationObserver((changes) => {
    const panel = document.querySelector(overlay);
    if (!changes.some(({ target }) => panel?.contains(target))) return;
    const fps = Number(panel?.textContent.match(/FPS: (\d+)/)?.[1]);
    const recent = seen.drawnAt.slice(-61);
    const truth = (1000 * (recent.length - 1)) / ((recent.at(-1) ?? 0) - (recent[0] ?? 0));
    seen.shown = { fps, truth };
  }).observe(document, { subtree: true, childList: true });
}

test("a page too slow for radius 16, zoomed out, drops frames and shows its true rate", async () => {
  const { page } = await visit({ prepare: (page) => page.addInitScript(recordPictures, OVERLAY) });
  for (const [slider, value] of Object.entries({ radius: "16", budget: "32", latencyMs: "0" })) {
    await page.locator(`#${slider}`).fill(value);
  }
  await page.locator("#world").dispatchEvent("wheel", { deltaY: 5000 });
  await expect.poll(async () => (await stats()).loadedChunks).toBeGreaterThan(300);
  const session = await page.context().newCDPSession(page);
  await session.send("Emulation.setCPUThrottlingRate", { rate: 4 });
  const before = await page.evaluate(() => pictures.drawnAt.length);
  await page.waitForFunction((count) => pictures.drawnAt.length > Math.max(count, 60) + 20, before);
  const { drawnAt, scenes, shown } = await page.evaluate(() => pictures);
  await session.send("Emulation.setCPUThrottlingRate", { rate: 1 });

  expect(scenes - drawnAt.length, "frames that the engine is ahead").toBeLessThanOrEqual(1);
  const { fps = 0, truth = 0 } = shown ?? {};
  expect(Math.abs(fps - truth), `shows ${fps} FPS at ${truth}`).toBeLessThan(1 + truth / 50);
});

test.each([
  ["390×720", PHONE],
  ["1280×350", LETTERBOX],
])("at %s the player and the answer are both in sight, and touch moves and zooms", async (_size, screen) => {
  const tab = await visit(screen);
  const { page, text, inSight } = tab;
  const start = await stats();
  const explainedAt = async (right: number) => {
    await page.touchscreen.tap(...(await tab.from("#world", right)));
    await expect.poll(text(EXPLAIN)).toContain("Chunk (");
    const x = Number((await text(EXPLAIN)()).match(/Chunk \((-?\d+)/)?.[1]);
    expect(await inSight("#world", 0.5, 0.5)()).toBe(true);
    expect(await inSight(`${EXPLAIN} > div:nth-of-type(2)`, 0.1, 0.95)()).toBe(true);
    await page.getByLabel("Close the explanation").tap();
    await expect.poll(text(EXPLAIN)).toContain("Click a chunk");
    return x - start.cameraChunkX;
  };
  expect(await explainedAt(150)).toBeGreaterThanOrEqual(4);
  await (
    await tab.touch(
      "#world",
      [
        [-20, 0],
        [20, 0],
      ],
      [
        [-120, 0],
        [120, 0],
      ],
    )
  )();
  expect(await explainedAt(150)).toBeLessThanOrEqual(2);

  const lift = await tab.touch("#world", [[0, 0]], [[0, -60]]);
  await expect.poll(async () => (await stats()).cameraChunkY).toBeGreaterThan(start.cameraChunkY);
  await lift();
  const y = async () => (await stats()).cameraY;
  await expect.poll(async () => (await y()) === (await page.waitForTimeout(300).then(y))).toBe(true);
});

test("the keyboard alone selects and explains, and Esc returns from a control to the world", async () => {
  const { page, text, hasFocus } = await visit();
  const { cameraChunkX: x, cameraChunkY: y, cameraX } = await stats();
  await page.keyboard.press("Enter");
  await expect.poll(text(EXPLAIN)).toContain(`Chunk (${x}, ${y}, 0)`);
  for (const key of ["KeyM", "ArrowRight", "ArrowUp", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  expect(await hasFocus(SQUARES)()).toBe(true);
  await expect.poll(text(EXPLAIN)).toContain(`Chunk (${x + 1}, ${y + 2}, 0)`);

  await expect.poll(() => page.keyboard.press("Tab").then(hasFocus("#budget"))).toBe(true);
  await page.keyboard.press("ArrowRight");
  await expect.poll(text(OVERLAY)).toContain("/5");
  expect((await stats()).cameraX).toBe(cameraX);

  await page.keyboard.press("Escape");
  await page.keyboard.down("ArrowRight");
  await expect.poll(async () => (await stats()).cameraX).toBeGreaterThan(cameraX);
  expect(await text(EXPLAIN)()).toContain("Chunk (");
  await page.keyboard.press("Escape");
  await expect.poll(text(EXPLAIN)).toContain("Click a chunk");
});
