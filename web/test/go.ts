import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const run = promisify(execFile);

/** Builds a Go command before the file's tests. `path` is set from then on. */
export function goCommand(pkg: string): { path: string } {
  const command = { path: "" };
  let dir = "";
  beforeAll(async () => {
    dir = await mkdtemp(join(tmpdir(), "chunkstream-"));
    command.path = join(dir, process.platform === "win32" ? "command.exe" : "command");
    await run("go", ["build", "-o", command.path, pkg], { cwd: ROOT });
  });
  afterAll(() => rm(dir, { recursive: true, force: true }));
  return command;
}

export interface Server {
  url: string;
  stop(): Promise<void>;
}

/** Starts a command and waits for it to print its URL. */
export async function startServer(path: string, ...args: string[]): Promise<Server> {
  const child = spawn(path, args, { cwd: ROOT, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill();
    await exited;
  };
  for await (const line of createInterface(child.stdout)) {
    const url = line.match(/http:\/\/\S+/)?.[0];
    if (url) return { url, stop };
  }
  throw new Error(`${path} ended without printing a URL`);
}

/** Like `startServer`, for the running test alone. */
export async function serveForTest(path: string, ...args: string[]): Promise<Server> {
  const server = await startServer(path, ...args);
  onTestFinished(server.stop);
  return server;
}
