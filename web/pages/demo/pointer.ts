import { listenToGestures, type Point } from "../../gestures.js";
import { byId } from "../page.js";
import type { Player } from "./player.js";
import type { Tool } from "./protocol.js";

/** A drag of this many pixels walks, and a longer one runs. */
const WALK_PIXELS = 36;
const MAX_SPEED = 4;

const TOUCH_HINTS: Record<Tool, string> = {
  select: "Drag to move, pinch to zoom, tap a chunk to explain it",
  dig: "Drag or tap to dig, pinch to zoom",
  add_loader: "Drag to move, pinch to zoom, tap to add a loader",
  fly_to: "Drag to move, pinch to zoom, tap to fly there",
};

/** A tap uses the chosen tool. A drag steers like a joystick, or digs; a pinch or the wheel zooms. */
export function listenToPointer(canvas: HTMLCanvasElement, player: Player): void {
  let tool: Tool = "select";
  const hint = byId("touch", HTMLElement);
  hint.textContent = TOUCH_HINTS[tool];
  const buttons = byId("tools", HTMLElement).querySelectorAll("button");
  for (const button of buttons) {
    button.addEventListener("click", () => {
      tool = button.value as Tool;
      hint.textContent = TOUCH_HINTS[tool];
      for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
    });
  }
  const use = ({ x, y }: Point) =>
    player.use(tool, { x: x - canvas.clientWidth / 2, y: y - canvas.clientHeight / 2 });
  const steer = (right: number, down: number) => {
    const scale = Math.min(1 / WALK_PIXELS, MAX_SPEED / Math.hypot(right, down));
    player.drag({ x: right * scale, y: -down * scale });
  };
  listenToGestures(canvas, {
    tap: use,
    drag: (from, to) => (tool === "dig" ? use(to) : steer(to.x - from.x, to.y - from.y)),
    release: () => player.drag(undefined),
    pinch: (factor) => player.zoom(factor),
  });

  const wheel = (event: WheelEvent) => {
    event.preventDefault();
    player.zoom(Math.exp(-event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 600 : 18)));
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
  new ResizeObserver(() => player.zoom(1)).observe(canvas);
}
