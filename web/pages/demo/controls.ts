import { byId, onClick } from "../page.js";
import type { Command } from "./protocol.js";
import type { WorldView } from "./world-view.js";

export function listenToControls(view: WorldView, send: (command: Command) => void): void {
  onClick("fly", () => send({ type: "fly_far" }));
  onClick("remove", () => send({ type: "remove_loaders" }));
  onToggle("paused", (paused) => send({ type: "configure", settings: { paused } }));
  onToggle("round", (round) => send({ type: "configure", settings: { round } }));
  onToggle("tint", (on) => {
    view.tint = on;
  });
  onToggle("colliders", (on) => {
    view.colliders = on;
  });
}

/** Also acts at once, since a browser may restore the box's state on a reload. */
function onToggle(id: string, action: (checked: boolean) => void): void {
  const box = byId(id, HTMLInputElement);
  box.addEventListener("change", () => action(box.checked));
  action(box.checked);
}
