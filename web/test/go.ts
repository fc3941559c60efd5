import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const run = promisify(execFile);

export interface Command {
  path: string;
  remove(): Promise<void>;
}

/** Builds a Go command into a temporary folder. */
export async function goBuild(pkg: string): Promise<Command> {
  const dir = await mkdtemp(join(tmpdir(), "chunkstream-"));
  const path = join(dir, process.platform === "win32" ? "command.exe" : "command");
  await run("go", ["build", "-o", path, pkg], { cwd: ROOT });
  return { path, remove: () => rm(dir, { recursive: true, force: true }) };
}

export interface Server {
  url: string;
  /** Writes a line to its standard input. */
  tell(line: string): void;
  stop(): Promise<void>;
}

/** Starts a command and waits for it to print its URL. */
export async function startServer(path: string, ...args: string[]): Promise<Server> {
  const child = spawn(path, args, { cwd: ROOT, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill();
    await exited;
  };
  for await (const line of createInterface(child.stdout)) {
    const url = line.match(/http:\/\/\S+/)?.[0];
    if (url) return { url, stop, tell: (text) => child.stdin.write(`${text}\n`) };
  }
  throw new Error(`${path} ended without printing a URL`);
}
