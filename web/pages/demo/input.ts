import { byId, onClick } from "../page.js";
import type { Command, Tool } from "./protocol.js";
import type { WorldView } from "./world-view.js";

type Send = (command: Command) => void;

const RUN_FACTOR = 4;

export function listenToKeys(view: WorldView, send: Send): void {
  const held = new Set<string>();
  const any = (...codes: string[]) => Number(codes.some((code) => held.has(code)));
  const steer = () => {
    const x = any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft");
    const y = any("KeyW", "ArrowUp") - any("KeyS", "ArrowDown");
    const speed = (any("ShiftLeft", "ShiftRight") ? RUN_FACTOR : 1) / (Math.hypot(x, y) || 1);
    send({ type: "steer", x: x * speed, y: y * speed, digging: held.has("Space") });
  };
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.code === "Space" || event.code.startsWith("Arrow")) {
      // Someone who tabbed to a control works it with these keys.
      if (event.target !== document.body) return;
      event.preventDefault();
    }
    if (event.repeat) return;
    const here = view.locate(0, 0);
    if (event.code === "KeyF") send({ type: "fly_far" });
    if (event.code === "KeyL" && here) send({ type: "add_loader", ...here });
    held.add(event.code);
    steer();
  });
  addEventListener("keyup", (event) => {
    held.delete(event.code);
    steer();
  });
  addEventListener("blur", () => {
    held.clear();
    steer();
  });
  // After a control is used with the mouse, the keys go back to the player.
  addEventListener("click", (event) => {
    if (event.detail > 0) setTimeout(() => (document.activeElement as HTMLElement | null)?.blur());
  });
}

export function listenToPointer(canvas: HTMLCanvasElement, view: WorldView, send: Send): void {
  let tool: Tool = "select";
  const buttons = byId("tools", HTMLElement).querySelectorAll("button");
  for (const button of buttons) {
    button.addEventListener("click", () => {
      tool = button.value as Tool;
      for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
    });
  }
  const use = ({ offsetX, offsetY }: PointerEvent) => {
    const at = view.locate(offsetX - canvas.clientWidth / 2, offsetY - canvas.clientHeight / 2);
    if (at) send({ type: tool, ...at });
  };
  canvas.addEventListener("pointerdown", (event) => event.button === 0 && use(event));
  canvas.addEventListener("pointermove", (event) => tool === "dig" && event.buttons === 1 && use(event));

  const look = () => send({ type: "look", reach: view.reach });
  const zoom = (event: WheelEvent) => {
    event.preventDefault();
    view.zoom(Math.exp(-event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 600 : 18)));
    look();
  };
  canvas.addEventListener("wheel", zoom, { passive: false });
  new ResizeObserver(look).observe(canvas);
}

export function listenToControls(view: WorldView, send: Send): void {
  onClick("fly", () => send({ type: "fly_far" }));
  onClick("remove", () => send({ type: "remove_loaders" }));
  onToggle("paused", (paused) => send({ type: "configure", settings: { paused } }));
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
