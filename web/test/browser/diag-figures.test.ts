import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { serve, useDiagnostics } from "./diag.js";
import { EXPLAIN, MAP, OVERLAY } from "./tab.js";

const { openOn } = useDiagnostics();

declare const askedAt: number[];

/** Stops the page's clock just after an answer, so that a test can count its time exactly. */
async function stopClock(page: Page) {
  await page.clock.pauseAt(Date.now() + 3_600_000);
  await expect
    .poll(async () => {
      await page.clock.runFor(250);
      return page.locator("#status").innerText();
    })
    .toBe("Live");
}
const fakeClock = { prepare: (page: Page) => page.clock.install() };

test("the page shows a running process's live values, for each of its streamers", async () => {
  const { page, text, problems } = await openOn(["-x", "3200", "-speed", "64"]);
  const chunkX = async () => Number((await text(OVERLAY)()).match(/Chunk: \((\d+), 0, 0\)/)?.[1]);
  const first = await chunkX();
  expect(first).toBeGreaterThanOrEqual(100);
  await expect.poll(chunkX).toBeGreaterThan(first + 1);
  expect(await text(OVERLAY)()).toMatch(/FPS: [1-9][\s\S]*\/4\n/);
  expect(await text(MAP)()).toMatch(/Active: [1-9]\d+ .* Loaders: 1/);
  await expect.poll(text("#plots")).toMatch(/mean [1-9][\s\S]*Pending chunks\s+\d[\s\S]*second\s+[1-9]/);

  await page.getByRole("button", { name: "items" }).click();
  await expect.poll(text(OVERLAY)).toContain("/1000");
  expect(problems).toEqual([]);
});

test("a healthy stream says that it keeps up, and calls nothing cached that the map does not", async () => {
  const { text } = await openOn();
  await expect.poll(text(OVERLAY)).toMatch(/Idle.*\nKeeps up: yes\nPending: 0 {2}Outside radius: 482\n/);
  expect(await text(OVERLAY)()).not.toMatch(/cached/i);
});

test("a stream that is outrun says that it does not keep up", async () => {
  const { text } = await openOn(["-speed", "2000"]);
  await expect.poll(text(OVERLAY)).toMatch(/Loading.*\nKeeps up: no\n/);
});

test("All stats shows each stat's value, unit and meaning, and a game's stats join the overlay", async () => {
  const { page, text } = await openOn();
  await expect
    .poll(text(OVERLAY))
    .toMatch(/\nGold mined: 16777217 coins\nArrows shot: 120\nSky: heavy rain\nNight: yes$/);
  await page.getByText("All stats").click();
  const rows = (await text("#stats")()).split("\n");
  expect(rows).toContain("chunk_budget\t4\tchunks\tWhat a tick may spend on making chunks resident.");
  expect(rows).toContain("mob_speed\t1.5\tm/s\tHow fast <b>mobs</b> walk. The mean of the last 60 frames.");

  await page.getByRole("button", { name: "items" }).click();
  await expect.poll(text(OVERLAY)).toContain("/1000");
  expect(await text("main")()).not.toMatch(/gold/i);
});

test("a streamer that is not ticking shows no other's figures, and then its own", async () => {
  const { page, text, server } = await openOn([], { hash: "#explain=1,0,1" });
  await expect.poll(text(EXPLAIN)).toContain("Chunk (1, 0, 1)");
  await page.getByText("All stats").click();
  await page.getByRole("button", { name: "asleep" }).click();
  const figures = () => page.locator(`${OVERLAY}, #plots .plot-head, #stats tbody`).allInnerTexts();
  expect((await figures()).join()).not.toMatch(/\d/);
  await expect.poll(text("#status")).toContain("not ticking");
  expect((await figures()).join()).not.toMatch(/\d/);
  expect(await text(EXPLAIN)()).toMatch(/No answer yet\.\s*$/);
  expect(await text(MAP)()).not.toContain("Active");
  expect(await text('nav [aria-pressed="true"]')()).toBe("asleep");

  server.tell("wake");
  await expect.poll(text(OVERLAY)).toContain("/77");
});

test("a program that freezes is reported within 3 s, with the values' age", async () => {
  const { page, text } = await openOn([], fakeClock);
  await stopClock(page);
  const held: (() => Promise<void>)[] = [];
  await page.route(/get=poll/, (route) => void held.push(() => route.continue()));
  await expect.poll(() => page.clock.runFor(50).then(() => held.length)).toBeGreaterThan(0);
  await page.clock.runFor(2700);
  expect(await text("#health")()).toMatch(/^The program does not answer\. These values are \d+ s old\.$/);
  expect(await text(OVERLAY)()).toContain("Resident");

  await held[0]?.();
  await expect.poll(text("#health")).toMatch(/^Live\s*$/);
});

test("a program that answers 400 is reported, and asked ever less often", async () => {
  const { page, text } = await openOn([], fakeClock);
  await stopClock(page);
  await page.evaluate(() => {
    const askedAt: number[] = [];
    const fetch = async () => {
      askedAt.push(performance.now());
      return new Response("no such thing", { status: 400 });
    };
    Object.assign(globalThis, { askedAt, fetch });
  });
  await expect
    .poll(() => page.clock.runFor(1000).then(() => page.evaluate(() => askedAt.length)))
    .toBeGreaterThan(4);
  expect(await text("#health")()).toMatch(
    /answers 400: no such thing\. Retrying\. These values are \d+ s old/,
  );
  const gaps = await page.evaluate(() => askedAt.slice(1, 5).map((at, i) => at - (askedAt[i] ?? 0)));
  expect(gaps.map((gap, i) => gap >= 500 * 2 ** i)).toEqual([true, true, true, true]);
});

test("the page reconnects by itself after a restart", async () => {
  const { server, text, problems } = await openOn();
  expect(await text(OVERLAY)()).toContain("Chunk: (0, 0, 0)");
  await server.stop();
  await expect.poll(text("#status")).toContain("Disconnected");

  await serve(["-x", "-320"], new URL(server.url).host);
  await expect.poll(text("#status")).toBe("Live");
  expect(await text(OVERLAY)()).toContain("Chunk: (-10, 0, 0)");
  expect(problems.filter((problem) => !problem.includes("net::ERR_"))).toEqual([]);
});

test("a program with another stats layout gets a message, not wrong figures", async () => {
  const { page, text } = await openOn();
  await page.route(/get=poll/, async (route) => {
    const report = await (await route.fetch()).json();
    report.layout[10]++;
    await route.fulfill({ json: { ...report, probe: "another build" } });
  });
  await expect.poll(text("#status")).toMatch(/Reload the page: .*index 10.*pending_chunks/);
  expect(await text(OVERLAY)()).toBe("Waiting for stats");
});
