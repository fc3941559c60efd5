import { expect, test } from "vitest";
import { useDemo } from "./demo.js";
import { EXPLAIN, MAP, OVERLAY, PHONE, SQUARES, type Tab } from "./tab.js";

const { visit, stats, clickWorld } = useDemo();

/** The map is 15 squares wide at the default radii. */
async function clickSquare({ page }: Tab, right: number, down: number) {
  const cell = ((await page.locator(SQUARES).boundingBox())?.width ?? 0) / 15;
  await page.locator(SQUARES).click({ position: { x: (7.5 + right) * cell, y: (7.5 + down) * cell } });
}

test("after a flight, a square that was left behind before it loaded is empty", async () => {
  const tab = await visit();
  await tab.page.getByLabel("Pause").check();
  await tab.page.getByRole("button", { name: "Fly far" }).click();
  await expect.poll(tab.text("#flights")).toBe("Flights: 1");
  await expect.poll(tab.text(MAP)).toContain(`Centre: (${(await stats()).cameraChunkX},`);
  await clickSquare(tab, -5, 0);
  await expect.poll(tab.text(EXPLAIN)).toContain("Chunk (");
  expect(await tab.text(EXPLAIN)()).toContain("Empty: not asked for");
  expect(await tab.text(MAP)()).toContain("empty  refs 1");
});

test.each([
  ["390×720", PHONE],
  ["960×600", { viewport: { width: 960, height: 600 } }],
])(
  "at %s a square chosen on the map leaves the map where it is, with the answer in sight",
  async (_size, screen) => {
    const tab = await visit(screen);
    await tab.page.locator(SQUARES).evaluate((map) => map.scrollIntoView());
    const before = await tab.from(SQUARES);
    await clickSquare(tab, 1, 0);
    await expect.poll(tab.text(EXPLAIN)).toContain("Chunk (");
    expect(await tab.from(SQUARES)).toEqual(before);
    for (const corner of [0.02, 0.98]) expect(await tab.inSight(SQUARES, corner, corner)()).toBe(true);
    expect(await tab.inSight(`${EXPLAIN} > div:nth-of-type(2)`, 0.1, 0.95)()).toBe(true);
  },
);

test("on a phone the hint is that of the chosen tool", async () => {
  const { page, text } = await visit(PHONE);
  expect(await text("footer")()).toMatch(/^Drag to move.*tap a chunk to explain it$/);
  await page.getByRole("button", { name: "Dig" }).tap();
  expect(await text("footer")()).toBe("Drag or tap to dig, pinch to zoom");
});

test("a key that is held walks on when a drag ends", async () => {
  const tab = await visit();
  const { page } = tab;
  await page.keyboard.down("KeyD");
  await page.mouse.move(...(await tab.from("#world")));
  await page.mouse.down();
  await page.mouse.move(...(await tab.from("#world", 0, -40)));
  await expect.poll(tab.text(OVERLAY)).toContain("Yaw: 0°");
  await page.mouse.up();
  await expect.poll(tab.text(OVERLAY)).toContain("Yaw: 90°");
  const { cameraX } = await stats();
  await expect.poll(async () => (await stats()).cameraX).toBeGreaterThan(cameraX);
});

test("digging where nothing is loaded says why", async () => {
  const { page, text } = await visit({ prepare: (page) => page.clock.install() });
  const { cameraChunkX, cameraChunkY } = await stats();
  await page.getByRole("button", { name: "Dig" }).click();
  // The notice would go after a few seconds, which a slow machine may take to look.
  await page.clock.pauseAt(Date.now() + 3_600_000);
  await clickWorld(6 * 68);
  await expect
    .poll(text("#notice"))
    .toBe(`Nothing to dig here: chunk (${cameraChunkX + 6}, ${cameraChunkY}, 0) is not in memory`);
});

test("a round view leaves out the corners of its box", async () => {
  const tab = await visit();
  await clickSquare(tab, 3, 3);
  await expect.poll(tab.text(EXPLAIN)).toContain("Loaded: ");
  await tab.page.getByLabel("Round").check();
  await expect.poll(tab.text(EXPLAIN)).toContain("Preloaded: ");
});

test("the page links to the 3D one", async () => {
  const { page, inSight } = await visit(PHONE);
  expect(await page.getByRole("link", { name: "3D" }).getAttribute("href")).toBe("3d.html");
  expect(await inSight("header a", 0.5, 0.5)()).toBe(true);
});
