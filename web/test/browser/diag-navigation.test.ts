import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { enter, hold, serve, useDiagnostics } from "./diag.js";
import { EXPLAIN, MAP, OVERLAY, PHONE, SQUARES, type Tab } from "./tab.js";

const { open, openOn } = useDiagnostics();

/** Loader #1:1 stands in chunk (-5, 0, 4). */
const CROWD = ["-players", "20"];

/** What the page shows of the view. The map's side is that of the last answer. */
function viewIn({ page, text }: Tab) {
  let side = 0;
  page.on("response", async (response) => {
    side = (await response.json().catch(() => ({}))).answer?.map.side ?? side;
  });
  return async () => ({
    box: await page.locator("#loader").inputValue(),
    centre: (await text(MAP)()).match(/Centre: (\(.*\))/)?.[1],
    side,
    explained: (await text(EXPLAIN)()).match(/Chunk (\(.*\))/)?.[1],
  });
}

test("among 10,000 loaders the map follows the chosen one, layer or chunk", async () => {
  const tab = await openOn(["-players", "9999"]);
  const { page, text } = tab;
  expect(await text(MAP)()).toMatch(/Loaders: 10000\s+Centre: \(0, 0, 0\)/);
  await page.getByLabel("Next loader").click();
  await expect.poll(text(MAP)).toContain("Centre: (-5, 0, 4)");
  await page.getByLabel("Layer up").click();
  await expect.poll(text(MAP)).toContain("Centre: (-5, 1, 4)");

  await enter(tab, "#chunk", "(5000, 7, -9)");
  await expect.poll(text(MAP)).toContain("Centre: (5000, 7, -9)");
  expect(await text(EXPLAIN)()).toContain("no loader or hint covers it");
  await page.getByRole("button", { name: "Reset" }).click();
  await expect.poll(text(MAP)).toContain("Centre: (0, 0, 0)");
  expect(tab.problems).toEqual([]);
});

test("a reload, or the address in another browser, gives the same view", async () => {
  const tab = await openOn(CROWD);
  const { page } = tab;
  const view = viewIn(tab);
  await page.getByRole("button", { name: "items" }).click();
  await enter(tab, "#loader", "#1:1");
  await expect.poll(view).toMatchObject({ box: "#1:1", side: 13 });
  await page.getByLabel("Zoom in").click();
  await page.getByLabel("Layer down").click();
  await expect.poll(view).toMatchObject({ centre: "(-5, -1, 4)", side: 9 });
  await page.mouse.click(...(await tab.from(`${MAP} canvas`)));
  await page.mouse.move(0, 0);
  const want = { box: "#1:1", centre: "(-5, -1, 4)", side: 9, explained: "(-5, -1, 4)" };
  await expect.poll(view).toEqual(want);
  await expect.poll(() => page.url()).toContain("explain=");

  await page.reload();
  for (const other of [tab, await open(page.url())]) {
    await expect.poll(viewIn(other)).toEqual(want);
    expect(await other.text(OVERLAY)()).toContain("/1000");
  }
});

test("an address that makes no sense is named, and the rest of it is used", async () => {
  const { text } = await openOn(CROWD, { hash: "#follow=1.1&at=here&reach=1.5&streamer=gone" });
  expect(await text("#message")()).toBe(
    'No streamer named "gone" is watched; this is "terrain". Ignored in the address: at, reach.',
  );
  expect(await text(MAP)()).toContain("Centre: (-5, 0, 4)");
});

test("when the followed loader leaves, the page says so and the view stays", async () => {
  const tab = await openOn(CROWD);
  const view = viewIn(tab);
  await enter(tab, "#loader", "1.1");
  await expect.poll(view).toMatchObject({ box: "#1:1", centre: "(-5, 0, 4)", side: 13 });
  tab.server.tell("remove 1.1");
  await expect.poll(tab.text(MAP)).toContain("Loaders: 20");
  await expect.poll(view).toMatchObject({ box: "", centre: "(-5, 0, 4)", side: 13 });
  expect(await tab.text("#message")()).toContain("Loader #1:1 has left");
});

test("a wrong ID gets a message, the box names the loader still followed, and the view stays", async () => {
  const tab = await openOn(CROWD, { hash: "#follow=1.1&layer=1" });
  const view = viewIn(tab);
  for (const [id, message] of [
    ["bob", `"bob" is not a loader's ID, such as #3:1.`],
    ["77.3", "No loader has the ID #77:3."],
  ] as const) {
    await enter(tab, "#loader", id);
    await expect.poll(tab.text("#message")).toBe(message);
    await tab.page.waitForResponse(/follow=1\.1&layer=1/);
    expect(await view()).toMatchObject({ box: "#1:1", centre: "(-5, 1, 4)" });
  }
  expect(tab.problems).toEqual([]);
});

test("going to a chunk says that no loader is followed, empties the box and keeps the zoom", async () => {
  const tab = await openOn(CROWD, { hash: "#follow=1.1" });
  const view = viewIn(tab);
  await enter(tab, "#chunk", "40, 0, 2");
  await expect.poll(view).toEqual({ box: "", centre: "(40, 0, 2)", side: 13, explained: "(40, 0, 2)" });
  expect(await tab.text("#message")()).toContain("follows no loader");
});

test("ten quick clicks on Next, with 150 ms of delay, are ten steps", async () => {
  const { page } = await openOn(CROWD);
  await page.route(/get=poll/, (route) => setTimeout(150).then(() => route.continue()));
  await page.getByLabel("Next loader").evaluate(async (button: HTMLElement) => {
    for (let i = 0; i < 10; i++) {
      button.click();
      await new Promise((resolve) => globalThis.setTimeout(resolve, 40));
    }
  });
  await expect.poll(() => new URL(page.url()).hash).toBe("#follow=10.1");
  expect(await page.locator("#loader").inputValue()).toBe("#10:1");
});

test("a chunk typed before the first tick is accepted", async () => {
  const server = await serve();
  const tab = await open(`${server.url}#streamer=asleep`);
  await enter(tab, "#chunk", "3, 0, -2");
  expect(await tab.text("#status")()).not.toBe("Live");
  server.tell("wake");
  await expect.poll(viewIn(tab)).toMatchObject({ centre: "(3, 0, -2)", explained: "(3, 0, -2)" });
});

test("when the loader followed by default leaves, the page says so and the view stays", async () => {
  const tab = await openOn(CROWD);
  const view = viewIn(tab);
  await expect.poll(view).toMatchObject({ box: "#0:1", centre: "(0, 0, 0)", side: 19 });
  expect(new URL(tab.page.url()).hash).toBe("");
  tab.server.tell("remove 0.1");
  await expect.poll(tab.text(MAP)).toContain("Loaders: 20");
  expect(await view()).toMatchObject({ box: "", centre: "(0, 0, 0)", side: 19 });
  expect(await tab.text("#message")()).toContain("Loader #0:1 has left");
});

test("four levels up and four down end at the same chunk", async () => {
  const tab = await openOn(["-scene", "pyramid"], { hash: "#streamer=deep" });
  await enter(tab, "#chunk", "21,1,13");
  await tab.page.getByLabel("Coarser level").click({ clickCount: 4 });
  await expect.poll(tab.text(EXPLAIN)).toContain("Chunk (1, 0, 0) of level 4");
  await tab.page.getByLabel("Finer level").click({ clickCount: 4 });
  await expect.poll(tab.text("#level")).toBe("0");
  await expect.poll(viewIn(tab)).toMatchObject({ centre: "(21, 1, 13)", explained: "(21, 1, 13)" });
});

test("Next goes on from the loader last followed, after going to a chunk and after that loader leaves", async () => {
  const tab = await openOn(CROWD, { hash: "#follow=7.1" });
  const box = () => tab.page.locator("#loader").inputValue();
  await enter(tab, "#chunk", "40, 0, 2");
  await expect.poll(box).toBe("");
  await tab.page.getByLabel("Next loader").click();
  await expect.poll(box).toBe("#8:1");
  tab.server.tell("remove 8.1");
  await expect.poll(tab.text("#message")).toContain("has left");
  await tab.page.getByLabel("Next loader").click();
  await expect.poll(box).toBe("#9:1");
});

test("arrows pressed faster than the program answers all count", async () => {
  const tab = await openOn([], { hash: "#reach=2" });
  const thaw = await hold(tab);
  await tab.page.keyboard.press("Escape");
  for (let i = 0; i < 8; i++) await tab.page.keyboard.press("ArrowRight");
  await tab.page.keyboard.press("Enter");
  thaw();
  await expect.poll(tab.text(EXPLAIN)).toContain("Chunk (8, 0, 0)");
  await expect.poll(() => tab.page.url()).toContain("at=6,0,0");
});

test("another streamer's tab keeps the loader only if it has the same tracker", async () => {
  const same = await openOn(CROWD, { hash: "#follow=1.1" });
  await same.page.getByRole("button", { name: "items" }).click();
  await expect.poll(same.text(OVERLAY)).toContain("/1000");
  expect(await viewIn(same)()).toMatchObject({ box: "#1:1", centre: "(-5, 0, 4)" });

  const other = await openOn(["-scene", "troubles"], { hash: "#follow=1.1" });
  await other.page.getByRole("button", { name: "full" }).click();
  await expect.poll(other.text(OVERLAY)).toContain("no slot");
  expect(await viewIn(other)()).toMatchObject({ box: "#0:1", centre: "(0, 0, 0)" });
  expect(await other.text("#message")()).toBe("");
});

test("after a restart the page says so, and follows the new viewer", async () => {
  const tab = await openOn(CROWD, { hash: "#follow=7.1" });
  await tab.server.stop();
  await serve(["-x", "-320"], new URL(tab.server.url).host);
  await expect.poll(tab.text(MAP)).toContain("Loaders: 1\n");
  expect(await tab.text("#message")()).toMatch(/^The streamer has restarted/);
  expect(await viewIn(tab)()).toMatchObject({ box: "#0:1", centre: "(-10, 0, 0)" });
});

test("a click while the program is frozen takes the old answer away", async () => {
  const tab = await openOn([], { hash: "#explain=1,0,1" });
  await expect.poll(tab.text(EXPLAIN)).toContain("Chunk (1, 0, 1)");
  const thaw = await hold(tab);
  await tab.page.mouse.click(...(await tab.from(SQUARES)));
  expect(await tab.text(EXPLAIN)()).toMatch(/^×\s+Asking about chunk \(0, 0, 0\)\s+No answer yet\.\s*$/);
  thaw();
  await expect.poll(tab.text(EXPLAIN)).toContain("Chunk (0, 0, 0)");
});

test("on a phone a bad chunk's message is in sight, and so is the map after a good one", async () => {
  const tab = await openOn([], PHONE);
  const toTop = () => tab.page.locator("#chunk").evaluate((box) => box.scrollIntoView());
  await toTop();
  await enter(tab, "#chunk", "here");
  expect(await tab.inSight("text=Give a chunk as whole numbers", 0.1, 0.5)()).toBe(true);
  await toTop();
  await enter(tab, "#chunk", "3, 0, 2");
  await expect.poll(tab.text(EXPLAIN)).toContain("Chunk (3, 0, 2)");
  for (const corner of [0.02, 0.98]) expect(await tab.inSight(SQUARES, corner, corner)()).toBe(true);
  expect(await tab.text("main")()).not.toContain("Give a chunk");
});
