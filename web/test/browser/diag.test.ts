import { expect, test } from "vitest";
import { goCommand, serveForTest } from "../go.js";
import { useChromium } from "./chromium.js";

const fixture = goCommand("./web/test/fixture");
const open = useChromium();
const OVERLAY = ".chunkstream-overlay";
const EXPLAIN = ".chunkstream-explain";
const MAP = ".chunkstream-map";

async function openOn(...args: string[]) {
  const server = await serveForTest(fixture.path, "-http", "127.0.0.1:0", ...args);
  const tab = await open(server.url);
  await expect.poll(tab.text("#status")).toBe("Live");
  return { server, ...tab };
}

test("the page shows a running process's live values, for each of its streamers", async () => {
  const { page, text, problems } = await openOn("-x", "3200", "-speed", "64");
  const chunkX = async () => Number((await text(OVERLAY)()).match(/Chunk: \((\d+), 0, 0\)/)?.[1]);
  const first = await chunkX();
  expect(first).toBeGreaterThanOrEqual(100);
  await expect.poll(chunkX).toBeGreaterThan(first + 1);
  expect(await text(OVERLAY)()).toMatch(/FPS: [1-9][\s\S]*\/4\n/);
  expect(await text(MAP)()).toMatch(/Active: [1-9]\d+ .* Loaders: 1/);
  await expect.poll(text("#plots")).toMatch(/mean [1-9][\s\S]*Pending chunks\s+\d[\s\S]*second\s+[1-9]/);

  await page.getByText("All stats").click();
  expect(await text("#stats")()).toMatch(/chunk_budget\s+4\n/);
  await page.getByRole("button", { name: "items" }).click();
  await expect.poll(text(OVERLAY)).toContain("/1000");
  expect(problems).toEqual([]);
});

test("the page reconnects by itself after a restart", async () => {
  const { server, text, problems } = await openOn();
  expect(await text(OVERLAY)()).toContain("Chunk: (0, 0, 0)");
  await server.stop();
  await expect.poll(text("#status")).toContain("Disconnected");

  await serveForTest(fixture.path, "-http", new URL(server.url).host, "-x", "-320");
  await expect.poll(text("#status")).toBe("Live");
  expect(await text(OVERLAY)()).toContain("Chunk: (-10, 0, 0)");
  expect(problems.filter((problem) => !problem.includes("net::ERR_"))).toEqual([]);
});

test("a click on a failed chunk shows the source's error as text", async () => {
  const failure = '<img src="x"><b>disk</b> & "more"';
  const { page, text, problems } = await openOn("-fail", failure);
  await expect.poll(text(OVERLAY)).toContain("Failed: 1");
  const canvas = page.locator(`${MAP} canvas`);
  const cell = ((await canvas.boundingBox())?.width ?? 0) / 19;
  await canvas.click({ position: { x: 11.5 * cell, y: 8.5 * cell } });
  await expect.poll(text(EXPLAIN)).toContain(failure);
  expect(await text(EXPLAIN)()).toContain("Chunk (2, 0, -1)");
  expect(await page.locator("img, b").count()).toBe(0);
  expect(problems).toEqual([]);
});

test("among 10,000 loaders the map follows the chosen one, layer or chunk", async () => {
  const { page, text, problems } = await openOn("-players", "9999");
  expect(await text(MAP)()).toMatch(/Loaders: 10000\s+Centre: \(0, 0, 0\)/);
  await page.getByLabel("Next loader").click();
  await expect.poll(text(MAP)).toContain("Centre: (-5, 0, 4)");
  await page.getByLabel("Layer up").click();
  await expect.poll(text(MAP)).toContain("Centre: (-5, 1, 4)");

  await page.getByLabel("Chunk", { exact: true }).fill("(5000, 7, -9)");
  await page.keyboard.press("Enter");
  await expect.poll(text(MAP)).toContain("Centre: (5000, 7, -9)");
  expect(await text(EXPLAIN)()).toContain("no loader or hint covers it");
  await page.getByRole("button", { name: "Reset" }).click();
  await expect.poll(text(MAP)).toContain("Centre: (0, 0, 0)");
  expect(problems).toEqual([]);
});

test.each(["bob", "77.3"])("following the unknown loader %s says so and stays live", async (id) => {
  const { page, text } = await openOn("-speed", "64");
  const field = page.locator("#loader");
  await field.fill(id);
  await field.press("Enter");
  const complaint = () => field.evaluate((input: HTMLInputElement) => input.validationMessage);
  await expect.poll(complaint).toBe("No loader has this ID.");
  await expect.poll(text(OVERLAY)).not.toBe(await text(OVERLAY)());
  expect(await text("#status")()).toBe("Live");
});

test("a program with another stats layout gets a message, not wrong figures", async () => {
  const { page, text } = await openOn();
  await page.route(/get=poll/, async (route) => {
    const report = await (await route.fetch()).json();
    report.layout[10]++;
    await route.fulfill({ json: { ...report, probe: "another build" } });
  });
  await expect.poll(text("#status")).toMatch(/Reload the page: .*index 10.*pending_chunks/);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
