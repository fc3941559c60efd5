import type { InputEvent } from "./protocol.js";

/** Someone who has tabbed to a control works it with these keys. */
const CONTROL_KEYS = /^(Space|Enter|Arrow.*)$/;

/**
 * Passes on the keyboard, the mouse's buttons while it is captured, and every element with a `data-key`.
 * One that lies over the canvas is that key while it is held. Any other is a button, since its panel may scroll.
 */
export function listenToKeys(canvas: HTMLElement, send: (event: InputEvent) => void): void {
  const held = new Set<string>();
  const set = (code: string, down: boolean) => {
    if (held.has(code) === down) return;
    held[down ? "add" : "delete"](code);
    send({ type: "key", code, down });
  };
  const releaseAll = () => {
    for (const code of held) set(code, false);
  };

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return releaseAll();
    if (CONTROL_KEYS.test(event.code)) {
      if (event.target !== canvas && event.target !== document.body) return;
      event.preventDefault();
    }
    set(event.code, true);
  });
  addEventListener("keyup", (event) => set(event.code, false));
  addEventListener("blur", releaseAll);

  // A click that captures the mouse, or only gives the page the focus, must dig no hole.
  canvas.addEventListener("mousedown", (event) => {
    if (document.pointerLockElement === canvas) set(`Mouse${event.button}`, true);
  });
  addEventListener("mouseup", (event) => set(`Mouse${event.button}`, false));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());

  for (const button of document.querySelectorAll<HTMLElement>("[data-key]")) {
    const code = button.dataset.key ?? "";
    const canBeHeld = canvas.parentElement?.contains(button);
    button.addEventListener("click", (event) => {
      if (canBeHeld && event.detail > 0) return; // a pointer's, which has been passed on already
      set(code, true);
      set(code, false);
    });
    if (!canBeHeld) continue;
    button.addEventListener("pointerdown", (event) => {
      event.preventDefault(); // the keys stay with the game
      button.setPointerCapture(event.pointerId);
      set(code, true);
    });
    button.addEventListener("lostpointercapture", () => set(code, false));
    button.addEventListener("contextmenu", (event) => event.preventDefault());
  }
}
