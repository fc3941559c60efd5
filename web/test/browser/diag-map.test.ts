import { expect, test } from "vitest";
import { MAP_MARKS } from "../../index.js";
import { useDiagnostics } from "./diag.js";
import { EXPLAIN, LETTERBOX, MAP, OVERLAY, PHONE, SQUARES, type Tab } from "./tab.js";

const { openOn } = useDiagnostics();

/** The scene with every kind of square. Its map is centred on (2, 0, 0), and 9 squares wide. */
const KINDS = ["-scene", "kinds"];
const ZOOMED = { hash: "#reach=4" };

async function clickChunk({ page }: Tab, x: number, z: number) {
  const cell = ((await page.locator(SQUARES).boundingBox())?.width ?? 0) / 9;
  await page.locator(SQUARES).click({ position: { x: (x + 2.5) * cell, y: (z + 4.5) * cell } });
}

/** Runs in the page. It clicks each square, and reads it from the canvas, the caption and Explain. */
async function readEverySquare(canvas: HTMLCanvasElement, side: number) {
  const { left, top, width } = canvas.getBoundingClientRect();
  const [map, explain] = [canvas.parentElement, document.querySelector<HTMLElement>(".chunkstream-explain")];
  const context = canvas.getContext("2d");
  if (!map || !explain || !context) throw new Error("the page lacks a part");
  const cell = width / side;
  const written = new Map<string, string>();
  const fillText = context.fillText.bind(context);
  context.fillText = (text, x, y) => {
    written.set(`${Math.floor(x / cell)},${Math.floor(y / cell)}`, text);
    fillText(text, x, y);
  };
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", {
    willReadFrequently: true,
  });
  copy?.drawImage(canvas, 0, 0);

  const squares = [];
  for (let i = 0; i < side * side; i++) {
    const [column, row] = [i % side, Math.floor(i / side)];
    const at = { clientX: left + (column + 0.5) * cell, clientY: top + (row + 0.5) * cell };
    canvas.dispatchEvent(new MouseEvent("mousemove", at));
    canvas.dispatchEvent(new MouseEvent("click", at));
    const [, pos, word, refs] = map.textContent.match(/(\(.*\)) {2}(\w+) {2}refs (\d+)/) ?? [];
    while (!explain.textContent.includes(`Chunk ${pos}`))
      await new Promise((resolve) => setTimeout(resolve, 5));
    // Away from the count, the signs and the outlines.
    const pixel = copy?.getImageData((column + 0.22) * cell, (row + 0.8) * cell, 1, 1).data ?? [];
    const color = `#${[...pixel]
      .slice(0, 3)
      .map((v) => v.toString(16).padStart(2, "0"))
      .join("")}`;
    squares.push({
      column,
      row,
      color,
      word,
      refs,
      written: written.get(`${column},${row}`),
      said: explain.textContent,
    });
  }
  return squares;
}

test("every square of the map agrees with Explain, in its colour, its word and its count", async () => {
  const { page, problems } = await openOn(KINDS, ZOOMED);
  const squares = await page.locator(SQUARES).evaluate(readEverySquare, 9);
  const seen = new Set<string>();
  for (const { column, row, color, word, refs, written, said } of squares) {
    const [x, z] = [column - 2, row - 4];
    const covers = (cx: number, cz: number, r: number) =>
      Number(Math.max(Math.abs(x - cx), Math.abs(z - cz)) <= r);
    const count = covers(2, 0, 3) + covers(-1, 2, 1);
    const painted = MAP_MARKS.find((mark) => mark.color === color)?.name.replace("none", "empty");
    const [, explained, coveredBy] = said.match(/\)(\w+): .*Covered by(\w+) loader/) ?? [];
    expect(said).toContain(`Chunk (${x}, 0, ${z})`);
    expect({ word, explained: explained?.toLowerCase(), refs, written, coveredBy }, said).toEqual({
      word: painted,
      explained: painted,
      refs: String(count),
      written: count > 0 ? String(count) : undefined,
      coveredBy: count > 0 ? String(count) : "no",
    });
    if (count > 0) seen.add(String(painted));
  }
  expect(seen.size, `kinds of square that a loader covers: ${[...seen]}`).toBe(MAP_MARKS.length);
  expect(problems).toEqual([]);
});

test("an empty square inside a dotted outline is covered, but not asked for", async () => {
  const tab = await openOn(KINDS, ZOOMED);
  await clickChunk(tab, 5, 0);
  await expect.poll(tab.text(EXPLAIN)).toMatch(/Empty: not asked for[\s\S]*1 loader: #0:1/);
  expect(await tab.text(MAP)()).toContain("(5, 0, 0)  empty  refs 1");
  await clickChunk(tab, 6, 0);
  await expect.poll(tab.text(EXPLAIN)).toMatch(/no loader or hint covers it[\s\S]*Covered by\s+no loader/);
});

test("a cached square inside a dotted outline is not said to be kept", async () => {
  const tab = await openOn(KINDS, ZOOMED);
  await clickChunk(tab, -2, 1);
  await expect.poll(tab.text(EXPLAIN)).toContain("Chunk (-2, 0, 1)");
  expect(await tab.text(EXPLAIN)()).toMatch(
    /Cached: .*until its room is needed\. An unload radius covers it, but does not keep it[\s\S]*Covered by\s+1 loader/,
  );
  expect(await tab.text("main")()).not.toMatch(/Kept by|that keep it/);
});

test("a resident chunk says why it is there in the legend's words, and no ID reads as a decimal", async () => {
  const tab = await openOn(KINDS, ZOOMED);
  for (const [x, z, why] of [
    [2, 0, /Loaded: in memory, since it is within a loader's radius/],
    [0, 0, /Preloaded: in memory ahead of need, .* preload radius/],
    [-2, -1, /Cached: nothing asks for it/],
    [-1, 1, /Unloading: no longer asked for, but kept .* unload radius[\s\S]*2 loaders: #0:1, #1:1/],
  ] as const) {
    await clickChunk(tab, x, z);
    await expect.poll(tab.text(EXPLAIN)).toMatch(why);
  }
  expect(await tab.text(EXPLAIN)()).not.toMatch(/trailing|Tracker|\d\.\d/);
  expect(await tab.page.locator("#loader").inputValue()).toBe("#0:1");
});

test("a click on a failed chunk shows the source's error as text", async () => {
  const failure = '<img src="x"><b>disk</b> & "more"';
  const { page, text, problems } = await openOn(["-fail", failure]);
  await expect.poll(text(OVERLAY)).toContain("Failed: 1");
  const cell = ((await page.locator(SQUARES).boundingBox())?.width ?? 0) / 19;
  await page.locator(SQUARES).click({ position: { x: 11.5 * cell, y: 8.5 * cell } });
  await expect.poll(text(EXPLAIN)).toContain(failure);
  expect(await text(EXPLAIN)()).toContain("Chunk (2, 0, -1)");
  expect(await page.locator("img, b").count()).toBe(0);
  expect(problems).toEqual([]);
});

test.each([
  ["390×720", PHONE],
  ["1280×350", LETTERBOX],
])("at %s the map and the answer are both in sight, and touch moves and zooms", async (_size, screen) => {
  const tab = await openOn(KINDS, { ...screen, ...ZOOMED });
  const { page, text } = tab;
  await page.touchscreen.tap(...(await tab.from(SQUARES)));
  await expect.poll(text(EXPLAIN)).toContain("Chunk (2, 0, 0)");
  for (const corner of [0.02, 0.98]) expect(await tab.inSight(SQUARES, corner, corner)()).toBe(true);
  expect(await tab.inSight(`${EXPLAIN} > div:nth-of-type(2)`, 0.1, 0.95)()).toBe(true);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(screen.viewport.width);
  await page.getByLabel("Close the explanation").tap();
  await expect.poll(text(EXPLAIN)).toContain("Click a chunk");

  const cell = ((await page.locator(SQUARES).boundingBox())?.width ?? 0) / 9;
  await (await tab.touch(SQUARES, [[0, 0]], [[-2 * cell, cell]]))();
  await expect.poll(() => page.url()).toContain("at=4,0,-1&reach=4");
  await (
    await tab.touch(
      SQUARES,
      [
        [-90, 0],
        [90, 0],
      ],
      [
        [-30, 0],
        [30, 0],
      ],
    )
  )();
  await expect.poll(() => Number(page.url().match(/at=4,0,-1&reach=(\d+)$/)?.[1])).toBeGreaterThan(8);
  expect(tab.problems).toEqual([]);
});

test("the keyboard alone moves, selects and explains, and Esc returns to the map", async () => {
  const { page, text, hasFocus } = await openOn(KINDS, ZOOMED);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await expect.poll(() => press("Tab").then(hasFocus(SQUARES))).toBe(true);
  await press("ArrowLeft", "ArrowUp");
  expect(await text(MAP)()).toContain("(1, 0, -1)  failed  refs 1");
  await press("Enter");
  await expect.poll(text(EXPLAIN)).toMatch(/Chunk \(1, 0, -1\)[\s\S]*bad sector/);

  await press("ArrowUp", "ArrowUp", "ArrowUp", "ArrowUp");
  await expect.poll(text(MAP)).toContain("(1, 0, -5)  empty");
  await press("-");
  await expect.poll(() => page.url()).toContain("reach=6");

  await press("Tab");
  expect(await hasFocus("#chunk")()).toBe(true);
  await press("Escape");
  expect([await hasFocus(SQUARES)(), await text(EXPLAIN)()]).toEqual([
    true,
    expect.stringContaining("bad sector"),
  ]);
  await press("Escape");
  expect(await text(EXPLAIN)()).toContain("Click a chunk");
});

test("a pyramid's map steps through its levels, and Explain says what is shown in a chunk's place", async () => {
  const tab = await openOn(["-scene", "pyramid"], { hash: "#reach=4&explain=2,0,0" });
  const { page, text } = tab;
  await expect.poll(text(EXPLAIN)).toMatch(/Failed: .*is shown in its place[\s\S]*bad sector/);

  await page.getByLabel("Coarser level").click();
  await expect
    .poll(text(EXPLAIN))
    .toMatch(/Chunk \(1, 0, 0\) of level 1\nLoaded: .*it is shown until .*failed/);
  expect(await text("#levels")()).toContain("Level 1");
  await page.mouse.click(...(await tab.from(SQUARES)));
  await expect
    .poll(text(EXPLAIN))
    .toMatch(/Chunk \(0, 0, 0\) of level 1\n.*finer chunks are shown in its place/);
  expect(await text(MAP)()).toMatch(/\(0, 0, 0\) {2}loaded, not shown[\s\S]*in memory, not shown/);
  expect(tab.problems).toEqual([]);
});

test("a coarse square that is shown says why no finer one is", async () => {
  const { text } = await openOn(["-scene", "pyramid"], { hash: "#level=2&explain=3,0,0" });
  await expect.poll(text(EXPLAIN)).toContain("no finer chunk is, since no Radius reaches it at level 1");
});

test("a round view is drawn round", async () => {
  const { page, text } = await openOn(["-scene", "troubles"], { hash: "#reach=7" });
  await expect.poll(text(OVERLAY)).toContain("Idle");
  const isOutlined = (column: number, row: number) =>
    page.locator(SQUARES).evaluate(
      (canvas: HTMLCanvasElement, [x = 0, y = 0]) => {
        const copy = new OffscreenCanvas(1, 9).getContext("2d");
        const cell = canvas.width / 15;
        copy?.drawImage(canvas, -Math.round((x + 0.5) * cell), 4 - Math.round(y * cell));
        return copy?.getImageData(0, 0, 1, 9).data.join().includes("255,255,255,255");
      },
      [column, row],
    );
  // The top edge of the middle column, of the box's corner, and of the circle below that corner.
  expect([await isOutlined(7, 1), await isOutlined(1, 1), await isOutlined(1, 5)]).toEqual([
    true,
    false,
    true,
  ]);
});
