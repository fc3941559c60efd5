import { element, setText } from "../../dom.js";

const NEWS_MS = 4000;

function part<K extends keyof HTMLElementTagNameMap>(tag: K, name: string, role?: string) {
  const node = element(tag);
  node.className = `stage-${name}`;
  if (role) node.setAttribute("role", role);
  return node;
}

/** The canvas and what lies over it. host.css has its style. Every text is shown as text. */
export class Stage {
  readonly canvas = part("canvas", "canvas", "application");
  readonly ring = part("div", "ring");
  readonly #parent: HTMLElement;
  readonly #news = part("p", "news", "status");
  readonly #alert = part("p", "alert", "alert");
  readonly #curtain = part("p", "curtain", "alert");
  readonly #progress = part("label", "progress");
  readonly #task = element("span");
  readonly #bar = element("progress");
  #newsTimer: number | undefined;

  constructor(parent: HTMLElement) {
    this.#parent = parent;
    this.canvas.tabIndex = 0;
    this.canvas.setAttribute("aria-label", "The world");
    this.ring.hidden = true;
    this.#progress.append(this.#task, this.#bar);
    const notes = part("div", "notes");
    notes.append(this.#news, this.#alert, this.#progress);
    parent.classList.add("stage");
    parent.prepend(this.canvas, part("div", "crosshair"), this.ring, notes, this.#curtain);
  }

  say(text: string): void {
    setText(this.#news, text);
    clearTimeout(this.#newsTimer);
    this.#newsTimer = window.setTimeout(() => setText(this.#news, ""), NEWS_MS);
  }

  alert(text: string): void {
    setText(this.#alert, text);
  }

  /** An empty task hides the bar. Without a fraction, the bar only shows that work goes on. */
  progress(task: string, fraction?: number): void {
    this.#progress.hidden = task === "";
    setText(this.#task, task);
    if (fraction === undefined) this.#bar.removeAttribute("value");
    else this.#bar.value = fraction;
  }

  /** Covers the stage with the reason why there is no picture. An empty one uncovers it. */
  cover(reason: string): void {
    setText(this.#curtain, reason);
    if (reason && document.pointerLockElement && this.#parent.contains(document.pointerLockElement))
      document.exitPointerLock();
  }
}
