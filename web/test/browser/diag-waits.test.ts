import { expect, test } from "vitest";
import { useDiagnostics } from "./diag.js";
import { MAP, OVERLAY, PHONE, SQUARES, type Tab } from "./tab.js";

const { openOn } = useDiagnostics();

const CROWD = ["-scene", "crowd"];

const listed =
  ({ page }: Tab) =>
  () =>
    page.locator("#waits button").allInnerTexts();

/** Waits for two replies, so that the page has shown the first. */
async function nextAnswer({ page }: Tab) {
  for (let i = 0; i < 2; i++) await page.waitForResponse(/get=poll/);
}

test("the loaders that have waited longest are listed in order, and a click follows one", async () => {
  const { page, text, server } = await openOn(["-players", "2", "-fail", "bad sector"]);
  await expect.poll(text("#waits tbody")).toMatch(/^#0:1\t\d+\t1% of view$/);
  server.tell("join");
  const rows = /^#0:1\t(\d+)\t1% of view\n#3:1\t(\d+)\t12% of view$/;
  await expect.poll(text("#waits tbody")).toMatch(rows);
  const [, first, second] = (await text("#waits tbody")()).match(rows) ?? [];
  expect(Number(first)).toBeGreaterThan(Number(second));

  await page.getByRole("button", { name: "#3:1" }).click();
  await expect.poll(text(MAP)).toContain("Centre: (2, 0, -1)");
  await page.getByRole("button", { name: "items" }).click();
  await expect.poll(text("#waiting")).toContain("No loader has been waiting");
});

test("among 40 players at 960 px no trivial wait is listed, and the list moves nothing as it fills", async () => {
  const tab = await openOn(CROWD, { viewport: { width: 960, height: 800 } });
  const places = () =>
    Promise.all(["#waiting", "#figures"].map(async (id) => (await tab.page.locator(id).boundingBox())?.y));
  await nextAnswer(tab);
  expect(await listed(tab)()).toEqual([]);
  const before = await places();
  tab.server.tell("slow 1 2 3 4 5 6 7 8 9");
  await expect.poll(listed(tab)).toHaveLength(8);
  expect(await places()).toEqual(before);
});

test.each(["hover", "focus"] as const)("the list of waits holds still under %s", async (point) => {
  const tab = await openOn(CROWD);
  const { page, server, text } = tab;
  server.tell("slow 3");
  await expect.poll(listed(tab)).toEqual(["#3:1"]);
  await page.locator("#waits button")[point]();
  server.tell("slow 5 6 7");
  await expect.poll(text(OVERLAY)).toMatch(/[34] players wait/);
  await nextAnswer(tab);
  expect(await listed(tab)()).toEqual(["#3:1"]);

  if (point === "focus") await page.keyboard.press("Enter");
  else await page.locator("#waits button").click();
  await expect.poll(text(MAP)).toContain("Centre: (30, 0, 0)");
  if (point === "focus") await page.keyboard.press("Escape");
  else await page.mouse.move(0, 0);
  await expect.poll(listed(tab)).toHaveLength(3);
});

test("on a phone, a tap on a wait brings the map into sight, and the list goes on", async () => {
  const tab = await openOn(CROWD, PHONE);
  tab.server.tell("slow 3");
  await expect.poll(listed(tab)).toEqual(["#3:1"]);
  await tab.page.locator("#waiting").evaluate((list) => list.scrollIntoView());
  await tab.page.getByRole("button", { name: "#3:1" }).tap();
  expect(await tab.inSight(SQUARES, 0.5, 0.02)()).toBe(true);
  tab.server.tell("slow");
  await expect.poll(listed(tab)).toEqual([]);
});

test.each([
  ["streamer", CROWD, ""],
  ["pyramid", ["-scene", "pyramid"], "#streamer=deep"],
])("a %s says who waits for the network, and what has been sent", async (_kind, flags, hash) => {
  const { server, text } = await openOn(flags, { hash });
  server.tell("slow 0");
  await expect.poll(text("#waits tbody")).toMatch(/^#0:1\t\d+\tthe network$/);
  await expect.poll(text(OVERLAY)).toMatch(/Keeps up: \d players? waits? for the network\nSent: [1-9]/);
});
