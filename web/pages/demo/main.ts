import { checkStatsLayout } from "../../index.js";
import { byId } from "../page.js";
import { listenToControls } from "./controls.js";
import { FrameLoop } from "./frame-loop.js";
import { listenToKeys } from "./keys.js";
import { Panels } from "./panels.js";
import { Player } from "./player.js";
import { listenToPointer } from "./pointer.js";
import type { Command, DemoMessage, Description, FrameRequest } from "./protocol.js";
import { WorldView } from "./world-view.js";

const NOTICE_MS = 4000;

const worker = new Worker("worker_gen.js");
const send = (message: Command | FrameRequest) => worker.postMessage(message);

const notice = byId("notice", HTMLElement);
let noticeTimer: number | undefined;
let running: { view: WorldView; panels: Panels; loop: FrameLoop } | undefined;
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
    case "own_stats":
      running?.panels.ownStats.push(message.frame);
      break;
    case "stats":
      running?.panels.showStats(message.frame);
      break;
    case "put":
      running?.view.put(message.x, message.y, message.tiles, message.rects);
      break;
    case "drop":
      running?.view.drop(message.x, message.y);
      break;
    case "scene":
      running?.view.show(message.scene);
      running?.loop.next();
      break;
    case "inspected":
      running?.panels.showInspection(message.inspection);
      if (running) running.view.selected = message.inspection.explanation?.pos;
      break;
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
  const player = new Player(view, send);
  const closeExplanation = () => {
    send({ type: "deselect" });
    canvas.focus();
  };
  const panels = new Panels(world, send, closeExplanation);
  listenToKeys(canvas, player, {
    focusMap: () => panels.map.focus(),
    closeExplanation,
  });
  listenToPointer(canvas, player);
  listenToControls(view, send);
  const loop = new FrameLoop(
    (elapsedMs) => send({ type: "frame", elapsedMs }),
    () => view.draw(),
  );
  loop.next();
  return { view, panels, loop };
}

function stop(reason: string): void {
  worker.terminate();
  clearTimeout(noticeTimer);
  notice.textContent = `The engine stopped: ${reason}`;
}
