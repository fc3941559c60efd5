import { chromium } from "playwright-core";
import type { TestProject } from "vitest/node";
import { goBuild, startServer } from "../go.js";
import { findChromium } from "./chromium.js";

declare module "vitest" {
  interface ProvidedContext {
    browserEndpoint: string;
    fixturePath: string;
    demoUrl: string;
  }
}

/** Only WebGL goes through the software rasteriser, in which the pages' own drawing would be slow. */
const SOFTWARE_WEBGL = [
  "--use-angle=swiftshader-webgl",
  "--enable-unsafe-swiftshader",
  "--disable-gpu-watchdog",
];

/** Starts the one browser, and builds the two servers, that all the tests share. */
export default async function setup(project: TestProject) {
  const undo: (() => Promise<void>)[] = [];
  const teardown = async () => {
    for (const step of undo.reverse()) await step();
  };
  try {
    // The browser comes first, so that a missing one is named before the slow builds.
    const browser = await chromium.launchServer({
      host: "127.0.0.1",
      executablePath: findChromium(),
      args: [...SOFTWARE_WEBGL, "--disable-quic", "--disable-background-networking", "--disable-sync"],
    });
    undo.push(() => browser.close());
    const fixture = await goBuild("./web/test/fixture");
    undo.push(fixture.remove);
    const webdemo = await goBuild("./cmd/webdemo");
    undo.push(webdemo.remove);
    const demo = await startServer(webdemo.path, "-http", "127.0.0.1:0");
    undo.push(demo.stop);

    project.provide("browserEndpoint", browser.wsEndpoint());
    project.provide("fixturePath", fixture.path);
    project.provide("demoUrl", demo.url);
  } catch (error) {
    await teardown();
    throw error;
  }
  return teardown;
}
