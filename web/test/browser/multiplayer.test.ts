import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { goBuild, ROOT } from "../go.js";
import { PHONE, type Tab, useTabs } from "./tab.js";

const SMALL = { ...PHONE, viewport: { width: 240, height: 400 } }; // software WebGL is slow
const PATIENCE = { timeout: 170_000 };

const open = useTabs();
const undo: (() => Promise<unknown>)[] = [];
let site: string;
let tcpAddress: string;
let neighbourPath: string;

/** Starts a program. Returns what it has printed so far, on either stream, and what stops it. */
function start(path: string, ...args: string[]): [output: () => string, stop: () => Promise<unknown>] {
  const child = spawn(path, args, { cwd: ROOT });
  const exited = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const stop = () => {
    child.kill();
    return exited;
  };
  return [() => output, stop];
}

beforeAll(async () => {
  const game = await goBuild("./examples/multiplayer");
  const neighbour = await goBuild("./examples/multiplayer/testdata/neighbour");
  undo.push(game.remove, neighbour.remove);
  neighbourPath = neighbour.path;
  const flags = "-serve -bots 0 -listen 127.0.0.1:0 -websocket 127.0.0.1:0 -save".split(" ");
  const [output, stop] = start(game.path, ...flags, join(dirname(game.path), "save"));
  undo.push(stop);
  const addresses = /join at (\S+) .* open (\S+)\n/;
  await vi.waitFor(() => expect(output()).toMatch(addresses), PATIENCE);
  [, tcpAddress = "", site = ""] = output().match(addresses) ?? [];
  const first = await fetch(site); // which compiles the page
  expect(first.status, await first.text()).toBe(200);
});

afterAll(async () => {
  for (const step of undo.reverse()) await step();
});

/** Whether a brick's red lies under the crosshair, for `expect.poll`. */
const aimsAtBrick = (tab: Tab) => () =>
  tab.page.locator(".stage-canvas").evaluate((canvas: HTMLCanvasElement) => {
    const middle = new OffscreenCanvas(3, 3).getContext("2d");
    middle?.drawImage(canvas, 0, 0, 3, 3);
    const [red = 0, green = 0, blue = 0] = middle?.getImageData(1, 1, 1, 1).data ?? [];
    return red > 2 * Math.max(green, blue);
  });

const animals = (tab: Tab) => () => tab.page.locator("#animals tbody tr").allInnerTexts();

/** A way to the server that a test can cut. */
async function openLine(): Promise<{ url: string; cut(): void; mend(): void }> {
  const sockets = new Set<Socket>();
  let whole = true;
  const server = createServer((near) => {
    if (!whole) return void near.destroy();
    const far = connect(Number(new URL(site).port), "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const cut = () => {
    whole = false;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  const mend = () => {
    whole = true;
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, cut, mend };
}

test("a browser and a native client join one server, and each sees the other's edit", async () => {
  const tab = await open(`${site}?x=-20&z=30`, SMALL);
  await expect.poll(animals(tab), PATIENCE).toHaveLength(12);
  expect(await aimsAtBrick(tab)()).toBe(false);

  const [output, stop] = start(neighbourPath, tcpAddress);
  onTestFinished(async () => void (await stop()));
  await expect.poll(aimsAtBrick(tab), PATIENCE).toBe(true);
  await expect.poll(output).toBe("bricks: 1\n");

  await tab.page.getByRole("button", { name: "Build" }).press("Enter");
  await expect.poll(output).toBe("bricks: 1\nbricks: 2\n");

  // The neighbour is a creature too, and no animal. The herd keeps within 24 voxels of the origin.
  const listed = await animals(tab)();
  expect(listed).toHaveLength(12);
  for (const row of listed) expect(row).toMatch(/^(White|Grey|Black) sheep\t\d\d\t(north|north-east|east)$/);
  expect(tab.problems).toEqual([]);
});

test("the page says that it is reconnecting, and stops when it is back", async () => {
  const line = await openLine();
  const tab = await open(line.url, SMALL);
  await expect.poll(animals(tab), PATIENCE).toHaveLength(12);
  line.cut();
  await expect.poll(tab.text(".stage-alert")).toContain("Reconnecting to ws://127.0.0.1");
  const whileCut = await animals(tab)();
  line.mend();
  await expect.poll(tab.text(".stage-alert")).toBe("");
  await expect.poll(animals(tab)).not.toEqual(whileCut);
});

test("the page keeps the land in IndexedDB, and plays on without it", async () => {
  const tab = await open(site, SMALL);
  const cachedChunks = () =>
    tab.page.evaluate(async () => {
      const result = <T>(request: IDBRequest<T>) =>
        new Promise<T>((resolve) => request.addEventListener("success", () => resolve(request.result)));
      const db = await result(indexedDB.open("multiplayer cache"));
      const count = await result(
        db.transaction("chunkstream.chunks").objectStore("chunkstream.chunks").count(),
      );
      db.close();
      return count;
    });
  await expect.poll(animals(tab), PATIENCE).toHaveLength(12);
  await expect.poll(cachedChunks).toBeGreaterThan(0);

  // Now the page itself holds the lock, as another tab would.
  await tab.page.addInitScript(() =>
    navigator.locks.request("chunkstream.store multiplayer cache", () => new Promise(() => {})),
  );
  await tab.page.reload();
  await expect.poll(tab.text("#no-cache"), PATIENCE).toContain("close the other tab");
  await expect.poll(animals(tab), PATIENCE).toHaveLength(12);
});

test("a place that is no number is named as the cause", async () => {
  const tab = await open(`${site}?x=<b>east</b>`, SMALL);
  await expect.poll(tab.text(".stage-curtain"), PATIENCE).toMatch(/whole numbers.*"<b>east<\/b>"/);
});
