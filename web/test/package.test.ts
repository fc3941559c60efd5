import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, run } from "./go.js";

const WEB = join(ROOT, "web");

const FRONT_END = `
import { type DiagnosticsDigest, STAT_PENDING_CHUNKS, StatsAggregator, StatsOverlay } from "chunkstream";
const frame: number[] = [];
frame[STAT_PENDING_CHUNKS] = 12;
const digest: DiagnosticsDigest | undefined = new StatsAggregator().push(frame);
// @ts-expect-error the types are real, so a misspelt stat is caught
digest?.pendingChunkz;
console.log(digest?.pendingChunks, StatsOverlay.name);
`;

test("the packed package installs, type-checks and runs in another project", async () => {
  const cwd = await mkdtemp(join(tmpdir(), "chunkstream-"));
  onTestFinished(() => rm(cwd, { recursive: true, force: true }));
  await run("npm", ["pack", "--pack-destination", cwd], { cwd: WEB });
  const [tarball] = await readdir(cwd);
  await writeFile(join(cwd, "package.json"), '{"type": "module"}');
  await writeFile(join(cwd, "main.ts"), FRONT_END);
  await run("npm", ["install", "--offline", "--no-audit", `./${tarball}`], { cwd });
  await run(join(WEB, "node_modules/.bin/tsc"), ["--strict", "--module", "nodenext", "main.ts"], { cwd });

  expect((await run(process.execPath, ["main.js"], { cwd })).stdout).toMatch(/12.* StatsOverlay/);
  const files = await readdir(join(cwd, "node_modules/chunkstream"));
  expect(files.sort()).toEqual(["LICENSE", "README.md", "dist", "package.json"]);
});

test.each([
  ["uPlot.esm.js", "dist"],
  ["uPlot.min.css", "dist"],
  ["LICENSE", "."],
])("the bundled %s is that of the uPlot release whose types are checked", async (name, folder) => {
  const text = async (...path: string[]) => (await readFile(join(WEB, ...path), "utf8")).replaceAll("\r", "");
  expect(await text("third_party/uplot", name)).toBe(await text("node_modules/uplot", folder, name));
});
