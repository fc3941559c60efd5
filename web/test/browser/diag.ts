import { expect, inject, onTestFinished } from "vitest";
import { type Server, startServer } from "../go.js";
import { type TabOptions, useTabs } from "./tab.js";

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
