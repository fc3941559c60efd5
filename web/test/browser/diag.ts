import { expect, inject, onTestFinished } from "vitest";
import { type Server, startServer } from "../go.js";
import { type Tab, type TabOptions, useTabs } from "./tab.js";

/** Runs the fixture's game for one test. */
export async function serve(flags: string[] = [], address = "127.0.0.1:0"): Promise<Server> {
  const server = await startServer(inject("fixturePath"), "-http", address, ...flags);
  onTestFinished(server.stop);
  return server;
}

/** Returns the function that runs a game, opens its diagnostics page and waits until that is live. */
export function useDiagnostics() {
  const open = useTabs();
  const openOn = async (
    flags: string[] = [],
    { hash = "", ...options }: TabOptions & { hash?: string } = {},
  ) => {
    const server = await serve(flags);
    const tab = await open(server.url + hash, options);
    await expect.poll(tab.text("#status")).toBe("Live");
    return Object.assign(tab, { server });
  };
  return { open, openOn };
}

export async function enter({ page }: Tab, selector: string, text: string) {
  await page.locator(selector).fill(text);
  await page.keyboard.press("Enter");
}

/** Keeps the page's polls from the program, as if that were frozen. Returns the function that thaws it. */
export async function hold({ page }: Tab): Promise<() => void> {
  let [thaw, held] = [() => {}, false];
  const thawed = new Promise<void>((resolve) => {
    thaw = resolve;
  });
  await page.route(/get=poll/, async (route) => {
    held = true;
    await thawed;
    await route.continue();
  });
  await expect.poll(() => held).toBe(true);
  return thaw;
}
