import { errorText } from "../page.js";
import type { Command, DemoMessage, Description, FrameRequest } from "./protocol.js";

interface ChunkListener {
  put(x: number, y: number, tiles: Uint8Array, rects: Uint8Array): void;
  drop(x: number, y: number): void;
}

/** The strings are JSON, but for `command` and `step`, which return an error's text or "". */
interface TileDemo {
  describe(): string;
  command(json: string): string;
  step(elapsedMs: number, listener: ChunkListener): string;
  stats(): string;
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

const INSPECTION_MS = 100;
let sinceInspection = INSPECTION_MS;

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

function frame(elapsedMs: number): void {
  refuse(tileDemo.step(elapsedMs, chunks));
  postMessage({ type: "own_stats", frame: JSON.parse(tileDemo.stats()) });
  postMessage({ type: "stats", frame: collectFrameStats() });
  if (takeAnimationCompleted()) postMessage({ type: "animation_complete" });
  sinceInspection += elapsedMs;
  if (sinceInspection >= INSPECTION_MS) {
    sinceInspection = 0;
    postMessage({ type: "inspected", inspection: JSON.parse(tileDemo.inspect()) });
  }
  postMessage({ type: "scene", scene: JSON.parse(tileDemo.scene()) });
}

function refuse(reason: string): void {
  if (reason) postMessage({ type: "refused", reason });
}

async function main(): Promise<void> {
  await startModule();
  addEventListener("message", ({ data }: MessageEvent<Command | FrameRequest>) => {
    if (data.type === "frame") frame(data.elapsedMs);
    else refuse(tileDemo.command(JSON.stringify(data)));
  });
  const description: Description = JSON.parse(tileDemo.describe());
  postMessage({ type: "ready", layout: description.layout });
  postMessage({ type: "described", description });
}

main().catch((error) => postMessage({ type: "error", message: errorText(error) }));
