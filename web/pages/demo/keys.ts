import { ZOOM_STEP } from "../../map-input.js";
import type { Player } from "./player.js";

const RUN_FACTOR = 4;

export interface KeyActions {
  focusMap(): void;
  closeExplanation(): void;
}

export function listenToKeys(world: HTMLElement, player: Player, actions: KeyActions): void {
  const held = new Set<string>();
  const any = (...codes: string[]) => Number(codes.some((code) => held.has(code)));
  const inWorld = () => document.activeElement === world || document.activeElement === document.body;
  const steer = () => {
    const x = any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft");
    const y = any("KeyW", "ArrowUp") - any("KeyS", "ArrowDown");
    const speed = (any("ShiftLeft", "ShiftRight") ? RUN_FACTOR : 1) / (Math.hypot(x, y) || 1);
    player.hold(x * speed, y * speed, held.has("Space"));
  };
  const presses: Record<string, () => void> = {
    KeyF: () => player.flyFar(),
    KeyL: () => player.useHere("add_loader"),
    Enter: () => player.useHere("select"),
    KeyM: actions.focusMap,
    Escape: () => (inWorld() ? actions.closeExplanation() : world.focus()),
    "+": () => player.zoom(ZOOM_STEP),
    "=": () => player.zoom(ZOOM_STEP),
    "-": () => player.zoom(1 / ZOOM_STEP),
  };
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.code === "Space" || event.key === "Enter" || event.code.startsWith("Arrow")) {
      // Someone who tabbed to a control or the map works it with these keys.
      if (!inWorld()) return;
      event.preventDefault();
    }
    if (event.repeat) return;
    (presses[event.key] ?? presses[event.code])?.();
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
