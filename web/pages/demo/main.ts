import { checkStatsLayout, DebugMap, ExplainPanel, StatsAggregator, StatsOverlay } from "../../index.js";
import { byId } from "../page.js";
import { listenToControls, listenToKeys, listenToPointer } from "./input.js";
import type { Command, DemoMessage, Description } from "./protocol.js";
import { addSliders } from "./sliders.js";
import { WorldView } from "./world-view.js";

const NOTICE_MS = 4000;

const worker = new Worker("worker_gen.js");
const send = (command: Command) => worker.postMessage(command);

const aggregator = new StatsAggregator();
const overlay = new StatsOverlay(byId("overlay", HTMLElement));
const explain = new ExplainPanel(byId("explain", HTMLElement));
const notice = byId("notice", HTMLElement);
let noticeTimer: number | undefined;
let running: { view: WorldView; map: DebugMap } | undefined;
let flights = 0;

worker.addEventListener("error", (event) => stop(event.message || "the worker did not load"));
worker.addEventListener("message", ({ data }: MessageEvent<DemoMessage>) => receive(data));

function receive(message: DemoMessage): void {
  switch (message.type) {
    case "ready": {
      const mismatch = checkStatsLayout(message.layout);
      if (mismatch) stop(mismatch);
      else notice.textContent = "";
      break;
    }
    case "described":
      running = start(message.description);
      break;
    case "stats": {
      const digest = aggregator.push(message.frame);
      if (digest) overlay.update(digest);
      break;
    }
    case "put":
      running?.view.put(message.x, message.y, message.tiles, message.rects);
      break;
    case "drop":
      running?.view.drop(message.x, message.y);
      break;
    case "scene":
      running?.view.show(message.scene);
      break;
    case "inspected": {
      const { map, explanation } = message.inspection;
      explain.update(explanation);
      if (!running) break;
      running.view.selected = explanation?.pos;
      running.map.update(map);
      running.map.select(explanation?.pos);
      break;
    }
    case "animation_complete":
      byId("flights", HTMLElement).textContent = `Flights: ${++flights}`;
      break;
    case "refused":
      notice.textContent = message.reason;
      clearTimeout(noticeTimer);
      noticeTimer = window.setTimeout(() => notice.replaceChildren(), NOTICE_MS);
      break;
    case "error":
      stop(message.message);
      break;
    default:
      message satisfies never;
  }
}

function start(world: Description): NonNullable<typeof running> {
  const canvas = byId("world", HTMLCanvasElement);
  const view = new WorldView(canvas, world);
  const map = new DebugMap(byId("map", HTMLElement), {
    onSelect: ([x, y]) => send({ type: "select", x: x * world.chunkSize, y: y * world.chunkSize }),
  });
  addSliders(byId("sliders", HTMLElement), world.settings, (settings) =>
    send({ type: "configure", settings }),
  );
  listenToKeys(view, send);
  listenToPointer(canvas, view, send);
  listenToControls(view, send);
  return { view, map };
}

function stop(reason: string): void {
  worker.terminate();
  clearTimeout(noticeTimer);
  notice.textContent = `The engine stopped: ${reason}`;
}
