import type { Page } from "playwright-core";
import { expect, inject } from "vitest";
import { OVERLAY, type Tab } from "./tab.js";

export const CANVAS = ".stage-canvas";
export const CURTAIN = ".stage-curtain";
export const ALERT = ".stage-alert";

/** The picture is too small to be scaled, so it is quick, and the same on any machine. */
export const TINY = { viewport: { width: 560, height: 160 } };

/** The 3D page, with a small view that looks down on the ground. */
export const overGround = (more = "") =>
  `${inject("demoUrl")}3d.html?levels=2&radius=1&camera=0.5,30.5,0.5,0,-90${more}`;

export async function loaded(tab: Tab, name = "Terrain 1"): Promise<void> {
  await expect.poll(tab.text("#name")).toBe(name);
  await expect.poll(tab.text(OVERLAY)).toContain("Stream: Idle");
  await expect.poll(tab.text("#distance")).toMatch(/voxels away/);
  await expect.poll(() => tab.page.locator(".stage-progress").isHidden()).toBe(true);
}

export const distance = (tab: Tab) => async () => Number.parseFloat(await tab.text("#distance")());

/** Digs with the button, and returns the distance to the bottom of the hole. */
export async function dig(tab: Tab): Promise<number> {
  const before = await distance(tab)();
  await tab.page.getByRole("button", { name: "Dig" }).click();
  await expect.poll(distance(tab)).toBeGreaterThan(before);
  return distance(tab)();
}

/** Reads what the canvas shows, as a PNG in base64. */
export const picture = (tab: Tab) => async () => {
  const style = `.stage > :not(${CANVAS}) { display: none !important } ${CANVAS} { outline: none }`;
  return (await tab.page.locator(CANVAS).screenshot({ style })).toString("base64");
};

/** Runs a script in each worker, before the page's own. */
export const inWorkers = (script: string) => (page: Page) =>
  page.route("**/host_gen.js", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `${script};\n${await response.text()}` });
  });

export function drop(tab: Tab, name: string, content: Uint8Array): Promise<unknown> {
  return tab.page.evaluate(
    ({ name, bytes }) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    },
    { name, bytes: [...content] },
  );
}

/** A MagicaVoxel file of one solid cube. */
export function cubeFile(side: number): Buffer {
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const chunk = (id: string, content: Buffer, children = Buffer.alloc(0)) =>
    Buffer.concat([Buffer.from(id), words(content.length, children.length), content, children]);
  const cells = Array.from({ length: side ** 3 }, (_, i) => [
    i % side,
    Math.floor(i / side) % side,
    Math.floor(i / side ** 2),
    1 + (i % 7),
  ]);
  const model = Buffer.concat([
    chunk("SIZE", words(side, side, side)),
    chunk("XYZI", Buffer.concat([words(cells.length), Buffer.from(cells.flat())])),
  ]);
  return Buffer.concat([Buffer.from("VOX "), words(150), chunk("MAIN", Buffer.alloc(0), model)]);
}
