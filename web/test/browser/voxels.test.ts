import { expect, test } from "vitest";
import { EXPLAIN, OVERLAY, PHONE, SQUARES, Tab, useTabs } from "./tab.js";
import {
  ALERT,
  CANVAS,
  CURTAIN,
  cubeFile,
  dig,
  distance,
  drop,
  inWorkers,
  loaded,
  overGround,
  picture,
  TINY,
} from "./voxels.js";

const open = useTabs();

/** An empty or evenly coloured PNG of the tiny canvas is far shorter than this. */
const DETAILED = 4000;

/** Returns a picture that has not changed for a moment. */
async function stillPicture(tab: Tab): Promise<string> {
  let last = "";
  const isStill = async () => {
    const before = last;
    last = await picture(tab)();
    return last === before && last.length > DETAILED;
  };
  await expect.poll(isStill, { interval: 300 }).toBe(true);
  return last;
}

const camera = (tab: Tab) => () =>
  (new URL(tab.page.url()).searchParams.get("camera") ?? "").split(",").map(Number);

test("a hole is still there after a lost context and a reload, and a second tab is told why it cannot save", async () => {
  const countingReplies = `self.replyBytes = 0;
    self.MessageChannel = class extends MessageChannel {
      constructor() {
        super();
        this.port1.addEventListener("message", ({ data }) => (replyBytes += data.byteLength));
      }
    }`;
  const tab = await open(overGround(), { ...TINY, prepare: inWorkers(countingReplies) });
  await loaded(tab);
  const whole = await stillPicture(tab);
  const depth = await dig(tab);
  await expect.poll(picture(tab)).not.toBe(whole);
  await expect.poll(tab.text("#edits")).toBe("all saved in this browser");
  const holed = await picture(tab)();

  const [engine] = tab.page.workers();
  // The engine would make the chunks itself if its helpers failed.
  expect(await engine?.evaluate("replyBytes")).toBeGreaterThan(10_000);
  await engine?.evaluate(`loser = webhost.canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
    loser.loseContext()`);
  await expect.poll(tab.text(CURTAIN)).toContain("taken the graphics away");
  await engine?.evaluate("loser.restoreContext()");
  await expect.poll(tab.text(CURTAIN)).toBe("");
  await expect.poll(picture(tab)).toBe(holed);

  await tab.page.reload();
  await loaded(tab);
  await expect.poll(distance(tab)).toBe(depth);
  await expect.poll(picture(tab)).toBe(holed);
  expect(await tab.text(ALERT)()).toBe("");

  const [popup] = await Promise.all([
    tab.page.waitForEvent("popup"),
    tab.page.evaluate(() => void window.open(location.href, "", "noopener")),
  ]);
  const second = new Tab(popup, new URL(overGround()).origin);
  await loaded(second);
  expect(await second.text(ALERT)()).toMatch(
    /^Edits last only until you leave this world: .*close the other tab/,
  );
  expect(await dig(second)).toBe(depth);
  expect(tab.problems.filter((problem) => !problem.includes("CONTEXT_LOST_WEBGL"))).toEqual([]);
});

test("a dropped file opens and keeps its edits, and a bad one gets its cause", async () => {
  const tab = await open(overGround("&seed=x"), TINY);
  await loaded(tab);
  expect(await tab.text("#refusal")()).toContain("seed=x is ignored");
  const [terrain, cube] = [await stillPicture(tab), cubeFile(12)];
  const bad: [string, Uint8Array, string][] = [
    ["cut.vox", cube.subarray(0, 100), "cut short"],
    ["<b>photo.vox", Buffer.from("GIF89a, and so on"), "not a MagicaVoxel file"],
    ["castle.zip", Buffer.from("PK\x03\x04 and so on"), "this is an archive"],
    ["r.0.0.mca", Buffer.alloc(8192), "part of a Minecraft world"],
    ["empty.vox", Buffer.alloc(0), "the file is empty"],
  ];
  for (const [name, content, cause] of bad) {
    await drop(tab, name, content);
    await expect.poll(tab.text("#refusal")).toMatch(new RegExp(`^${name}: .*${cause}`));
  }
  await expect.poll(picture(tab)).toBe(terrain);

  await drop(tab, "<i>cube.vox", cube);
  await loaded(tab, "<i>cube.vox");
  expect(await tab.text("#refusal")()).toBe("");
  await expect.poll(picture(tab)).not.toBe(terrain);
  const depth = await dig(tab);

  await tab.page.getByRole("button", { name: "Back to the terrain" }).click();
  await loaded(tab);
  await expect.poll(picture(tab)).toBe(terrain);
  await tab.page.locator("#file").setInputFiles({ name: "again.vox", mimeType: "", buffer: cube });
  await loaded(tab, "again.vox");
  await expect.poll(distance(tab)).toBe(depth);
  expect(tab.problems).toEqual([]);
});

test("the mouse and the keys play, and the map and Explain follow", async () => {
  const tab = await open(overGround(), { viewport: { width: 800, height: 300 } });
  const { keyboard, mouse } = tab.page;
  await loaded(tab);
  await keyboard.press("e");
  await expect.poll(tab.text(EXPLAIN)).toMatch(/Chunk \(0, 0, 0\)\s+Loaded: in memory/);
  await keyboard.press("n");
  await expect.poll(tab.text("#level")).toContain("level 1");
  await tab.page.locator(SQUARES).click();
  await expect.poll(tab.text(EXPLAIN)).toContain("Chunk (0, 0, 0) of level 1");

  const [x, y] = await tab.from(CANVAS);
  await mouse.move(x, y);
  await mouse.down();
  await mouse.move(x + 80, y, { steps: 2 });
  await mouse.up();
  await expect.poll(tab.text(OVERLAY)).toContain("Yaw: 20°");

  const ground = await distance(tab)();
  await mouse.down();
  await mouse.up();
  await expect.poll(() => tab.page.evaluate(() => document.pointerLockElement !== null)).toBe(true);
  await mouse.down({ button: "right" });
  await mouse.up({ button: "right" });
  await expect.poll(distance(tab)).toBeLessThan(ground);

  await keyboard.press("Space");
  await expect.poll(() => camera(tab)()[1]).toBeGreaterThan(30.5);
  await keyboard.press("f");
  await expect.poll(() => Math.hypot(...camera(tab)().slice(0, 3))).toBeGreaterThan(1000);
  expect(tab.problems).toEqual([]);
});

test("fingers move and look on a phone, whose slow pictures are drawn smaller", async () => {
  const slowFences = `{ const { fenceSync, getSyncParameter } = WebGL2RenderingContext.prototype;
    Object.assign(WebGL2RenderingContext.prototype, {
      fenceSync(...args) { return Object.assign(fenceSync.apply(this, args), { due: Date.now() + 150 }) },
      getSyncParameter(f, name) { return Date.now() < f.due ? 0 : getSyncParameter.call(this, f, name) },
    }) }`;
  const tab = await open(overGround(), { ...PHONE, prepare: inWorkers(slowFences) });
  await loaded(tab);
  await (await tab.touch(CANVAS, [[60, 0]], [[100, -80]]))();
  await expect.poll(tab.text(OVERLAY)).toContain("Yaw: 10°  Pitch: -70°");

  const lift = await tab.touch(CANVAS, [[-100, 0]], [[-60, 0]]);
  await expect.poll(tab.text("#scale")).toBe("47% while the view changes");
  await expect.poll(tab.text(OVERLAY)).toMatch(/Camera: \([1-9]\d+, /);
  await lift();
  await expect.poll(() => camera(tab)()[0]).toBeGreaterThan(9);
  expect(await tab.page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
  expect(tab.problems).toEqual([]);
});

test("with no IndexedDB and no further workers the page says so, and plays on", async () => {
  const lacking = `Object.defineProperty(self, "indexedDB", { value: undefined }); delete self.Worker`;
  const tab = await open(overGround(), { ...TINY, prepare: inWorkers(lacking) });
  await loaded(tab);
  expect(await tab.text(ALERT)()).toMatch(/^Edits last only until you leave this world: .*IndexedDB/);
  expect(await tab.text("#edits")()).toBe("kept only until you leave");
  await dig(tab);
  expect(tab.problems).toEqual([]);
});

test("while the browser's storage is full the page says so, and it saves once there is room", async () => {
  const refusing = `{ const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (...args) {
      if (self.full) throw new DOMException("The quota has been exceeded.", "QuotaExceededError");
      return put.apply(this, args);
    } }`;
  const tab = await open(overGround(), { ...TINY, prepare: inWorkers(refusing) });
  await loaded(tab);
  const [engine] = tab.page.workers();
  await engine?.evaluate("self.full = true");
  await dig(tab);
  await expect.poll(tab.text(ALERT)).toMatch(/^Saving fails and is being retried; .*(full|space)/);
  await expect.poll(tab.text("#edits")).toBe("not saved yet");
  await drop(tab, "cube.vox", cubeFile(2));
  await expect.poll(tab.text("#refusal")).toContain("the edits to Terrain 1 cannot be saved");

  await engine?.evaluate("self.full = false");
  await expect.poll(tab.text("#edits")).toBe("all saved in this browser");
  await expect.poll(tab.text(ALERT)).toBe("");
});

test("with no WebGL2 the page says so, and still links to the 2D page and back", async () => {
  const tab = await open(overGround(), {
    prepare: inWorkers("OffscreenCanvas.prototype.getContext = () => null"),
  });
  await expect.poll(tab.text(CURTAIN)).toContain("This page needs WebGL2");
  await tab.page.getByRole("link", { name: "The 2D page" }).click();
  await tab.page.locator('a[href="3d.html"]').click();
  await expect.poll(tab.text(CURTAIN)).toContain("This page needs WebGL2");
});

test("a bar shows until the engine has come, and a failed download gets its cause", async () => {
  let answer = () => {};
  const answered = new Promise<void>((resolve) => {
    answer = resolve;
  });
  const tab = await open(overGround(), {
    prepare: (page) => page.route("**/*.gz", (route) => answered.then(() => route.fulfill({ status: 404 }))),
  });
  await tab.page.getByRole("progressbar", { name: "Downloading the engine" }).waitFor();
  answer();
  await expect.poll(tab.text(CURTAIN)).toBe("The engine stopped: voxels.wasm.gz: HTTP 404");
});
