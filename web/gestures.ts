/** A place in CSS pixels, from an element's top left corner. */
export interface Point {
  x: number;
  y: number;
}

export interface GestureListener {
  /** A click or a touch that did not move. */
  tap(at: Point): void;
  /** One finger, or the mouse with its button down, has moved. `from` is where it was put down. */
  drag?(from: Point, to: Point): void;
  /** The drag has ended. */
  release?(): void;
  /** Two fingers are now `factor` times as far apart as at the last call. */
  pinch?(factor: number): void;
}

/** How far a finger may slip in a tap. */
const TAP_PIXELS = 8;

export function pointIn(target: Element, { clientX, clientY }: MouseEvent): Point {
  const { left, top } = target.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** Tells taps, drags and pinches apart. A listener that takes no drag leaves touches to scroll the page. */
export function listenToGestures(target: HTMLElement, listener: GestureListener): void {
  const pointers = new Map<number, Point>();
  let gesture: "tap" | "drag" | "pinch" = "tap";
  let from: Point = { x: 0, y: 0 };
  const become = (next: typeof gesture) => {
    if (gesture === "drag") listener.release?.();
    gesture = next;
  };

  // The browser sends a click after a drag with the mouse too.
  target.addEventListener("click", (event) => gesture === "tap" && listener.tap(pointIn(target, event)));
  if (!listener.drag) return;

  target.style.touchAction = "none";
  target.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    target.setPointerCapture(event.pointerId);
    from = pointIn(target, event);
    pointers.set(event.pointerId, from);
    if (pointers.size === 1) gesture = "tap";
    else become("pinch");
  });
  target.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const at = pointIn(target, event);
    const other = [...pointers.values()].find((point) => point !== before);
    pointers.set(event.pointerId, at);
    if (other) listener.pinch?.(Math.max(distance(at, other), 1) / Math.max(distance(before, other), 1));
    if (gesture === "tap" && distance(from, at) > TAP_PIXELS) become("drag");
    if (gesture === "drag") listener.drag?.(from, at);
  });
  // A browser may send no click for a tap that follows a quick gesture, taking it for the end of a
  // fling. So a finger's tap is taken from its lifting, and the click is turned off.
  target.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
  target.addEventListener("pointerup", (event) => {
    if (event.pointerType === "touch" && gesture === "tap") listener.tap(pointIn(target, event));
  });
  for (const type of ["pointerup", "pointercancel"] as const) {
    target.addEventListener(type, (event) => pointers.delete(event.pointerId) && become(gesture));
  }
}
