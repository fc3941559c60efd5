import { expect, test } from "vitest";
import { useDiagnostics } from "./diag.js";
import { EXPLAIN, OVERLAY } from "./tab.js";

const { openOn } = useDiagnostics();

const TROUBLES = ["-scene", "troubles"];

test("failed loads stall the stream, Explain gives the error, and both clear once the source works", async () => {
  const { text, server } = await openOn(TROUBLES, { hash: "#streamer=failing&explain=0,0,0" });
  await expect
    .poll(text(OVERLAY))
    .toMatch(/Stalled[\s\S]*Keeps up: no\n[\s\S]*Reason: failing loads\nFailed: 9$/);
  await expect.poll(text(EXPLAIN)).toMatch(/Failed: .*failed at attempt \d[\s\S]*bad sector\s+Attempts\s+\d/);
  server.tell("mend");
  await expect.poll(text(OVERLAY)).toMatch(/Resident: 9\b[\s\S]*Idle/);
  expect(await text(OVERLAY)()).not.toMatch(/Reason|Failed/);
  expect(await text(EXPLAIN)()).not.toMatch(/bad sector|Attempts/);
});

test("a source that hangs stalls the stream until it answers", async () => {
  const { text, server } = await openOn(TROUBLES, { hash: "#streamer=hanging&explain=0,0,0" });
  await expect
    .poll(text(OVERLAY))
    .toMatch(/Stalled[\s\S]*Keeps up: no\nPending: 9 [\s\S]*Reason: slow source$/);
  expect(await text(EXPLAIN)()).toContain("Loading: not in memory; it is loading.");
  server.tell("mend");
  await expect.poll(text(OVERLAY)).toMatch(/Resident: 9\b[\s\S]*Idle/);
  expect(await text(EXPLAIN)()).toContain("Loaded: in memory");
});

test("with too few slots the stream stalls, and a chunk says that it has none", async () => {
  const { text } = await openOn(TROUBLES, { hash: "#streamer=full&explain=-1,0,-1" });
  await expect
    .poll(text(OVERLAY))
    .toMatch(/Resident: 2\n[\s\S]*Stalled[\s\S]*Pending: 7 [\s\S]*Reason: no slot$/);
  expect(await text(EXPLAIN)()).toContain("Queued: not in memory; it has no slot");
  await expect.poll(text("#waits tbody")).toMatch(/^#0:1\t\d+\t78% of view/);
});

test("several streamers have a tab each, and each tab shows its own state", async () => {
  const { page, text, problems } = await openOn(TROUBLES);
  expect(await page.locator("nav button").allInnerTexts()).toEqual(["round", "failing", "hanging", "full"]);
  for (const [name, state] of [
    ["failing", /Reason: failing loads\nFailed: 9$/],
    ["full", /Reason: no slot$/],
    ["hanging", /Reason: slow source$/],
    ["round", /Idle[\s\S]*Chunk: \(0, 0, 0\)$/],
  ] as const) {
    await page.getByRole("button", { name }).click();
    await expect.poll(text(OVERLAY)).toMatch(state);
    expect(await text('nav [aria-pressed="true"]')()).toBe(name);
  }
  expect(problems).toEqual([]);
});
