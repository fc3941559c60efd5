import { Host } from "../host/host.js";
import { byId, onClick } from "../page.js";
import { addressAt, readAddress } from "./address.js";
import { listenForFiles } from "./files.js";
import { Panels } from "./panels.js";
import type { Inspection, Reports, Send } from "./protocol.js";

const here = () => new URL(location.href);
const send: Send = (name, body) => host.send(name, body);
const panels = new Panels(send);
let last: Inspection | undefined;

const host: Host<Reports> = new Host({
  parent: byId("stage", HTMLElement),
  module: "voxels.wasm.gz",
  on: { inspected, refused: (cause: string) => panels.showRefusal(cause) },
  onStats: (frame) => panels.showStats(frame),
  onScale: (scale) => panels.showScale(scale),
});

function inspected(now: Inspection): void {
  panels.showInspection(now);
  // A reload comes back to where the camera last stood still. Browsers limit how often the address may change.
  if (now.isTerrain && String(now.camera) === String(last?.camera)) {
    const address = addressAt(here(), now.camera);
    if (address !== location.href) history.replaceState(null, "", address);
  }
  last = now;
}

function openTerrain(): void {
  const { choice, problems } = readAddress(here());
  panels.showRefusal(problems.join("\n"));
  send("terrain", choice);
}

openTerrain();
onClick("terrain", openTerrain);
listenForFiles(send, (cause) => panels.showRefusal(cause));
addEventListener("beforeunload", (event) => last?.edits === "unsaved" && event.preventDefault());
// After a control is used with the mouse, the keys go back to the game.
addEventListener("click", (event) => event.detail > 0 && host.stage.canvas.focus({ preventScroll: true }));
