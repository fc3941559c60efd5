// Runs the tests of streaming/store that are built for js/wasm, each run in a worker of its own.

import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type BrowserContext, chromium, type Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { ROOT, run } from "../go.js";
import { findChromium } from "./chromium.js";

// What the binary prints goes to the console.
const WORKER = `
  importScripts("wasm_exec.js");
  const go = new Go();
  go.argv = ["store.test", "-test.v", "-test.run=" + self.name];
  go.exit = (status) => postMessage(status);
  WebAssembly.instantiateStreaming(fetch("test.wasm"), go.importObject)
    .then(({ instance }) => go.run(instance))
    .catch(reportError);`;

let url: string;
let profile: BrowserContext;

beforeAll(async () => {
  const dir = await mkdtemp(join(tmpdir(), "chunkstream-"));
  const options = { cwd: ROOT, env: { ...process.env, GOOS: "js", GOARCH: "wasm" } };
  await run("go", ["test", "-c", "-vet=off", "-o", join(dir, "test.wasm"), "./streaming/store"], options);
  const goRoot = (await run("go", ["env", "GOROOT"], options)).stdout.trim();
  const files: Record<string, [type: string, body: string | Buffer]> = {
    "/worker.js": ["text/javascript", WORKER],
    "/wasm_exec.js": ["text/javascript", await readFile(join(goRoot, "lib", "wasm", "wasm_exec.js"))],
    "/test.wasm": ["application/wasm", await readFile(join(dir, "test.wasm"))],
  };
  const server = createServer((request, response) => {
    const [type, body] = files[request.url ?? ""] ?? ["text/html", "<!doctype html>"];
    response.setHeader("Content-Type", type).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  // The shared browser's tabs are private ones, whose databases never reach a disk.
  profile = await chromium.launchPersistentContext(join(dir, "profile"), { executablePath: findChromium() });
  return async () => {
    await profile.close();
    server.close();
    await rm(dir, { recursive: true, force: true });
  };
});

async function openTab(site = url): Promise<Page> {
  const page = await profile.newPage();
  await page.goto(site);
  return page;
}

/** Starts the Go tests that match a pattern. */
function start(page: Page, pattern: string): { output(): string; status: Promise<unknown> } {
  const lines: string[] = [];
  page.on("console", (message) => lines.push(message.text()));
  const status = page.evaluate(
    (name) =>
      new Promise((resolve) => {
        const worker = new Worker("worker.js", { name });
        worker.onmessage = (event) => resolve(event.data);
        worker.onerror = (event) => resolve(event.message);
      }),
    pattern,
  );
  return { output: () => lines.join("\n"), status };
}

async function pass(page: Page, pattern: string): Promise<void> {
  const { output, status } = start(page, pattern);
  expect(await status, output()).toBe(0);
  await expect.poll(output).toContain("--- PASS");
  expect(output()).not.toMatch(/--- SKIP: TestIndexedDB|released function/);
}

test("the store on IndexedDB keeps the contract, and reports damage and a missing IndexedDB", async () => {
  await pass(await openTab(), "^Test(IndexedDB|Memory)");
});

test("a full IndexedDB fails a batch and keeps what it had", async () => {
  const origin = url.replace("127.0.0.1", "localhost"); // a site of its own, which has stored nothing
  const page = await openTab(origin);
  const session = await profile.newCDPSession(page);
  await session.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 4_000_000 });
  await pass(page, "^TestStagedFull");
});

test("a second tab is refused until the first has gone, and then finds its edits", async () => {
  const [first, second] = [await openTab(), await openTab()];
  const holder = start(first, "^TestStagedFirstTab");
  holder.status.catch(() => {}); // it ends with its tab
  await expect.poll(holder.output).toContain("saved");
  await pass(second, "^TestStagedSecondTabIsRefused");
  await first.close();
  await expect.poll(() => second.evaluate(async () => (await navigator.locks.query()).held)).toEqual([]);
  await pass(second, "^TestStagedSecondTabFinds");
});
