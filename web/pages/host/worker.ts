// Runs a game of internal/webhost, when host.ts starts it, or one of the game's helpers.
import { errorText } from "../page.js";
import { Bridge } from "./bridge.js";
import { type HelperStart, help } from "./helper.js";
import { download, runGo } from "./module.js";
import type { Start, ToPage, ToWorker } from "./protocol.js";

declare function postMessage(message: ToPage): void;

/** Asks a canvas of its own, so that the renderer is the first to ask the real one. */
function hasWebGL2(): boolean {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return gl !== null;
}

async function play(start: Start): Promise<void> {
  if (!hasWebGL2()) return postMessage({ type: "no_webgl2" });
  const bridge = new Bridge(start, (message) => postMessage(message));
  addEventListener("message", ({ data }: MessageEvent<ToWorker>) => bridge.receive(data));
  bridge.module = await download(start.module, (fraction) =>
    postMessage({ type: "progress", task: "Downloading the engine", fraction }),
  );
  Object.assign(globalThis, { webhost: bridge });
  await runGo(bridge.module);
  throw new Error("its program has ended; the browser's console may say why");
}

addEventListener(
  "message",
  ({ data }: MessageEvent<Start | HelperStart>) =>
    (data.type === "help" ? help(data) : play(data)).catch((error) =>
      postMessage({ type: "error", message: errorText(error) }),
    ),
  { once: true },
);
