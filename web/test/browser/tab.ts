import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, inject, onTestFinished } from "vitest";

export const OVERLAY = ".chunkstream-overlay";
export const EXPLAIN = ".chunkstream-explain";
export const MAP = ".chunkstream-map";
export const SQUARES = `${MAP} canvas`;

export const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };
export const LETTERBOX = { viewport: { width: 1280, height: 350 }, hasTouch: true };

type Finger = readonly [right: number, down: number];

export class Tab {
  /** Console errors and warnings, uncaught exceptions, and requests to any other origin. */
  readonly problems: string[] = [];
  readonly page: Page;

  constructor(page: Page, origin: string) {
    this.page = page;
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => this.problems.push(error.message));
    page.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) this.problems.push(message.text());
    });
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== origin) this.problems.push(`fetched ${request.url()}`);
    });
  }

  /** Reads an element's text, for `expect.poll`. */
  text = (selector: string) => () => this.page.locator(selector).innerText();

  hasFocus = (selector: string) => () =>
    this.page.locator(selector).evaluate((node) => node === document.activeElement);

  /** Whether a place in an element, given in fractions of its size, is on screen and under nothing else. */
  inSight = (selector: string, across: number, down: number) => () =>
    this.page.locator(selector).evaluate(
      (node, [a = 0, d = 0]) => {
        const { left, top, width, height } = node.getBoundingClientRect();
        return node.contains(document.elementFromPoint(left + a * width, top + d * height));
      },
      [across, down],
    );

  /** The place on screen that lies so many pixels from an element's middle. */
  async from(selector: string, right = 0, down = 0): Promise<[number, number]> {
    const box = await this.page.locator(selector).boundingBox();
    if (!box) throw new Error(`${selector} is not shown`);
    return [box.x + box.width / 2 + right, box.y + box.height / 2 + down];
  }

  /** Puts fingers down around an element's middle and moves them. Returns the function that lifts them. */
  async touch(selector: string, start: Finger[], end: Finger[]): Promise<() => Promise<unknown>> {
    const [x, y] = await this.from(selector);
    const session = await this.page.context().newCDPSession(this.page);
    const points = (share: number) =>
      start.map(([right, down], id) => {
        const [toRight = 0, toDown = 0] = end[id] ?? [];
        return { id, x: x + right + share * (toRight - right), y: y + down + share * (toDown - down) };
      });
    await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: points(0) });
    for (const share of [0.5, 1]) {
      await session.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: points(share) });
    }
    return () => session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  }
}

export interface TabOptions extends BrowserContextOptions {
  /** Runs before the page loads. */
  prepare?(page: Page): Promise<unknown>;
}

/** Connects the file's tests to the shared browser, and returns the function that opens a tab for one test. */
export function useTabs(): (url: string, options?: TabOptions) => Promise<Tab> {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.connect(inject("browserEndpoint"));
  });
  afterAll(() => browser?.close());

  return async (url, { prepare, ...options } = {}) => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
    onTestFinished(async () => {
      await page.unrouteAll({ behavior: "ignoreErrors" });
      await page.close();
    });
    const tab = new Tab(page, new URL(url).origin);
    await prepare?.(page);
    await page.goto(url);
    return tab;
  };
}
