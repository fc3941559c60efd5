import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findChromium } from "./browser/chromium.js";

test("the browser tests take $CHROMIUM, Chrome or a Mac app, and name what is missing", async () => {
  const PATH = await mkdtemp(join(tmpdir(), "chunkstream-"));
  onTestFinished(() => rm(PATH, { recursive: true }));
  const [chrome, own] = [join(PATH, "google-chrome-stable"), join(PATH, "my browser")];
  expect(() => findChromium({ PATH }, [])).toThrow(/neither Chromium nor Chrome.*set CHROMIUM/);
  await writeFile(own, "");
  expect(findChromium({ PATH }, [own])).toBe(own);

  await writeFile(chrome, "");
  expect(findChromium({ PATH, CHROMIUM: "" }, [own])).toBe(chrome);
  expect(findChromium({ PATH, CHROMIUM: own }, [])).toBe(own);
  expect(findChromium({ PATH, CHROMIUM: "my browser" }, [])).toBe(own);
  expect(() => findChromium({ PATH, CHROMIUM: "gone" }, [])).toThrow('CHROMIUM is "gone"');
});
