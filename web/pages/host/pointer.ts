import { type Point, pointIn } from "../../gestures.js";
import type { InputEvent } from "./protocol.js";

const MOUSE_DEGREES_PER_PIXEL = 0.12;
const DRAG_DEGREES_PER_PIXEL = 0.25;
/** A finger that has moved this far pushes the stick fully. */
const STICK_PIXELS = 40;
/** The mouse may slip this far in a click. */
const CLICK_PIXELS = 4;

interface Drag {
  from: Point;
  last: Point;
  isStick: boolean;
}

/**
 * A click captures the mouse, whose motion then looks around. So does any drag, but for
 * a finger that starts on the left half: that is a stick, which `ring` shows.
 */
export function listenToPointer(
  canvas: HTMLElement,
  ring: HTMLElement,
  send: (event: InputEvent) => void,
): void {
  const drags = new Map<number, Drag>();
  const captured = () => document.pointerLockElement === canvas;
  const turn = (right: number, down: number, degrees: number) =>
    send({ type: "turn", yaw: right * degrees, pitch: -down * degrees });
  const push = (right: number, down: number) => {
    const shown = Math.min(STICK_PIXELS / Math.hypot(right, down), 1);
    ring.style.setProperty("--push", `${right * shown}px ${down * shown}px`);
    send({ type: "stick", right: right / STICK_PIXELS, forward: -down / STICK_PIXELS });
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (captured() || event.button !== 0) return;
    const from = pointIn(canvas, event);
    const isStick = event.pointerType === "touch" && from.x < canvas.clientWidth / 2 && ring.hidden === true;
    drags.set(event.pointerId, { from, last: from, isStick });
    if (!isStick) return;
    Object.assign(ring.style, { left: `${from.x}px`, top: `${from.y}px` });
    ring.hidden = false;
  });
  // The window hears a drag that leaves the canvas. setPointerCapture would throw while the mouse is being captured.
  addEventListener("pointermove", (event) => {
    if (captured()) return turn(event.movementX, event.movementY, MOUSE_DEGREES_PER_PIXEL);
    const drag = drags.get(event.pointerId);
    if (!drag) return;
    const at = pointIn(canvas, event);
    if (drag.isStick) push(at.x - drag.from.x, at.y - drag.from.y);
    else turn(at.x - drag.last.x, at.y - drag.last.y, DRAG_DEGREES_PER_PIXEL);
    drag.last = at;
  });
  for (const type of ["pointerup", "pointercancel"] as const) {
    addEventListener(type, (event) => {
      const drag = drags.get(event.pointerId);
      if (!drag) return;
      drags.delete(event.pointerId);
      if (drag.isStick) {
        ring.hidden = true;
        push(0, 0);
      }
      const slip = Math.hypot(drag.last.x - drag.from.x, drag.last.y - drag.from.y);
      // Where the browser refuses, as in a frame of another page, dragging still looks around.
      if (event.pointerType === "mouse" && slip <= CLICK_PIXELS) canvas.requestPointerLock()?.catch(() => {});
    });
  }

  const wheel = (event: WheelEvent) => {
    event.preventDefault();
    const notch = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 100 : 3;
    send({ type: "wheel", notches: -event.deltaY / notch });
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
}
