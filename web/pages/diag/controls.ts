import { element, setText } from "../../dom.js";
import { loaderName } from "../../format.js";
import { ZOOM_STEP } from "../../map-input.js";
import { byId, onClick } from "../page.js";
import type { Navigation } from "./navigation.js";
import type { Answer, Report } from "./report.js";

/** The tabs, boxes and buttons that choose what to see. They hold no part of the view themselves. */
export class Controls {
  readonly #navigation: Navigation;
  readonly #tabs = byId("streamers", HTMLElement);
  readonly #loader = byId("loader", HTMLInputElement);
  #names: readonly string[] = [];
  /** Set while the loader's box holds the user's own text. */
  #typing = false;

  /** `revealMap` is called after an action that moves the map from a control that may be far from it. */
  constructor(navigation: Navigation, revealMap: () => void) {
    this.#navigation = navigation;
    onClick("previous", () => navigation.step(-1));
    onClick("next", () => navigation.step(1));
    onClick("down", () => navigation.climb(-1));
    onClick("up", () => navigation.climb(1));
    onClick("finer", () => navigation.changeLevel(-1));
    onClick("coarser", () => navigation.changeLevel(1));
    onClick("in", () => navigation.zoom(ZOOM_STEP));
    onClick("out", () => navigation.zoom(1 / ZOOM_STEP));
    onClick("reset", () => navigation.reset());
    onSubmit("find", () => {
      navigation.goTo(byId("chunk", HTMLInputElement).value);
      if (navigation.badChunk) byId("bad-chunk", HTMLElement).scrollIntoView({ block: "nearest" });
      else revealMap();
    });

    const type = (typing: boolean) => {
      this.#typing = typing;
      this.showView();
    };
    this.#loader.addEventListener("input", () => type(true));
    this.#loader.addEventListener("blur", () => type(false));
    onSubmit("follow", () => {
      navigation.follow(this.#loader.value.trim());
      type(false);
    });
  }

  showView(): void {
    const { followed, message, badChunk } = this.#navigation;
    const name = followed ? loaderName(followed) : "";
    if (!this.#typing && this.#loader.value !== name) this.#loader.value = name;
    setText(byId("message", HTMLElement), message);
    setText(byId("bad-chunk", HTMLElement), badChunk);
  }

  showAnswer(answer: Answer): void {
    byId("layers", HTMLElement).hidden = !answer.map.layered;
    byId("levels", HTMLElement).hidden = answer.levels === 1;
    setText(byId("level", HTMLElement), String(answer.level));
  }

  showStreamers({ streamers, streamer }: Report): void {
    // The buttons are kept while the names are, so that the keyboard's focus stays on them.
    if (JSON.stringify(streamers) !== JSON.stringify(this.#names)) {
      this.#names = streamers;
      this.#tabs.replaceChildren(...streamers.map((name) => this.#tab(name)));
    }
    this.#press(streamer);
  }

  #tab(name: string): HTMLElement {
    const tab = element("button", {}, name || "unnamed");
    tab.addEventListener("click", () => {
      this.#press(name);
      this.#navigation.chooseStreamer(name);
    });
    return tab;
  }

  #press(current: string): void {
    this.#names.forEach((name, i) => {
      this.#tabs.children[i]?.setAttribute("aria-pressed", String(name === current));
    });
  }
}

function onSubmit(formId: string, action: () => void): void {
  byId(formId, HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}
