import { afterEach, expect, inject } from "vitest";
import { decodeFrameStats } from "../../index.js";
import { OVERLAY, type Tab, type TabOptions, useTabs } from "./tab.js";

declare function collectFrameStats(): Float32Array;

/** Returns the functions that open the 2D page and work its one tab. A test fails if the page reports a problem. */
export function useDemo() {
  const open = useTabs();
  let tab: Tab;

  afterEach(() => {
    expect(tab.problems).toEqual([]);
  });

  /** Opens the demo and waits until it has loaded all within the player's radius. */
  async function visit(options?: TabOptions) {
    tab = await open(inject("demoUrl"), options);
    await idle();
    return tab;
  }

  function worker() {
    const [first] = tab.page.workers();
    if (!first) throw new Error("the page has no worker");
    return first;
  }

  async function stats() {
    return decodeFrameStats(await worker().evaluate(() => [...collectFrameStats()]));
  }

  const idle = () => expect.poll(tab.text(OVERLAY)).toContain("Stream: Idle");

  async function clickWorld(right: number) {
    await tab.page.mouse.click(...(await tab.from("#world", right)));
  }

  return { visit, worker, stats, idle, clickWorld };
}
