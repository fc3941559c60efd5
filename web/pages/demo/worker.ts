import { errorText } from "../page.js";
import type { Command, DemoMessage, Description } from "./protocol.js";

interface ChunkListener {
  put(x: number, y: number, tiles: Uint8Array, rects: Uint8Array): void;
  drop(x: number, y: number): void;
}

/** The strings are JSON, but for `command` and `step`, which return an error's text or "". */
interface TileDemo {
  describe(): string;
  command(json: string): string;
  step(elapsedMs: number, listener: ChunkListener): string;
  scene(): string;
  inspect(): string;
}

// The worker's own, wasm_exec.js's, and then the module's globals.
declare function importScripts(url: string): void;
declare function postMessage(message: DemoMessage): void;
declare const Go: new () => {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
};
declare function collectFrameStats(): Float32Array;
declare function takeAnimationCompleted(): boolean;
declare const tileDemo: TileDemo;

const FRAME_MS = 1000 / 60;
const FRAMES_PER_INSPECTION = 6;

const chunks: ChunkListener = {
  put: (x, y, tiles, rects) => postMessage({ type: "put", x, y, tiles, rects }),
  drop: (x, y) => postMessage({ type: "drop", x, y }),
};

async function startModule(): Promise<void> {
  importScripts("wasm_exec.js");
  const go = new Go();
  const response = await fetch("demo.wasm");
  if (!response.ok) throw new Error(`demo.wasm: HTTP ${response.status}`);
  const { instance } = await WebAssembly.instantiate(await response.arrayBuffer(), go.importObject);
  // Go's main has defined its functions by the time this call returns.
  void go.run(instance);
}

function frame(elapsedMs: number, count: number): void {
  refuse(tileDemo.step(elapsedMs, chunks));
  postMessage({ type: "stats", frame: collectFrameStats() });
  postMessage({ type: "scene", scene: JSON.parse(tileDemo.scene()) });
  if (takeAnimationCompleted()) postMessage({ type: "animation_complete" });
  if (count % FRAMES_PER_INSPECTION === 0) {
    postMessage({ type: "inspected", inspection: JSON.parse(tileDemo.inspect()) });
  }
}

function refuse(reason: string): void {
  if (reason) postMessage({ type: "refused", reason });
}

async function main(): Promise<never> {
  await startModule();
  addEventListener("message", ({ data }: MessageEvent<Command>) =>
    refuse(tileDemo.command(JSON.stringify(data))),
  );
  const description: Description = JSON.parse(tileDemo.describe());
  postMessage({ type: "ready", layout: description.layout });
  postMessage({ type: "described", description });

  let last = performance.now();
  let due = last;
  for (let count = 0; ; count++) {
    due = Math.max(due + FRAME_MS, performance.now());
    await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
    const now = performance.now();
    frame(now - last, count);
    last = now;
  }
}

main().catch((error) => postMessage({ type: "error", message: errorText(error) }));
