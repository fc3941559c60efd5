import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, onTestFinished } from "vitest";

function findChromium(): string {
  const names = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM || onPath.find((path) => existsSync(path));
  if (!found) throw new Error("no Chromium on PATH; install it, or set CHROMIUM to the program's path");
  return found;
}

export interface Tab {
  page: Page;
  /** Console errors and warnings, uncaught exceptions, and requests to any other origin. */
  problems: string[];
  /** Reads an element's text, for `expect.poll`. */
  text(selector: string): () => Promise<string>;
}

/** Starts one browser for the file's tests, and returns the function that opens a tab in it. */
export function useChromium(): (url: string) => Promise<Tab> {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: findChromium(),
      args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"],
    });
  });
  afterAll(() => browser?.close());

  return async (url) => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    onTestFinished(() => page.close());
    page.setDefaultTimeout(60_000);
    const problems: string[] = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) problems.push(message.text());
    });
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) problems.push(`fetched ${request.url()}`);
    });
    await page.goto(url);
    return { page, problems, text: (selector) => () => page.locator(selector).innerText() };
  };
}
