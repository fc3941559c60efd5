import { checkStatsLayout } from "../../stats-layout.js";
import { listenToKeys } from "./keys.js";
import { listenToPointer } from "./pointer.js";
import type { Start, ToPage, ToWorker } from "./protocol.js";
import { Stage } from "./stage.js";

const NO_WEBGL2 =
  "This page needs WebGL2, and this browser gives none. Update it, or turn on hardware acceleration in its settings.";
const CONTEXT_LOST = "The browser has taken the graphics away. The picture returns when it gives them back.";

/** `Heard` maps the name of each message that Go's `Page.Send` sends to its body. */
export interface HostOptions<Heard> {
  /** The element to fill with the picture. What it holds already lies over that. */
  parent: HTMLElement;
  /** The URL of a module that calls `webhost.Run`. */
  module: string;
  on: { [Name in keyof Heard]: (body: Heard[Name]) => void };
  onStats?(frame: Float32Array): void;
  /** Hears the share of the screen's pixels, along each side, at which a moving scene is drawn. */
  onScale?(scale: number): void;
}

/** Runs a Go game in a worker, shows its picture, and passes on the mouse, the keys and touch. */
export class Host<Heard> {
  readonly stage: Stage;
  readonly #options: HostOptions<Heard>;
  #worker: Worker | undefined;

  constructor(options: HostOptions<Heard>) {
    this.#options = options;
    this.stage = new Stage(options.parent);
    this.stage.progress("Downloading the engine");
    if ("transferControlToOffscreen" in HTMLCanvasElement.prototype) this.#start();
    else this.#stop(NO_WEBGL2);
  }

  /** Adds a message to the game's next `Frame.Messages`. Bytes go as they are, and any other body as JSON. */
  send(name: string, body: unknown = null): void {
    const bytes = body instanceof Uint8Array ? body : new TextEncoder().encode(JSON.stringify(body));
    this.#post({ type: "game", name, body: bytes });
  }

  readonly #post = (message: ToWorker): void => this.#worker?.postMessage(message);

  #start(): void {
    const { canvas, ring } = this.stage;
    const worker = new Worker("host_gen.js");
    this.#worker = worker;
    worker.addEventListener("error", (event) => this.#fail(event.message || "its worker did not load"));
    worker.addEventListener("message", ({ data }: MessageEvent<ToPage>) => this.#receive(data));
    const start: Start = {
      type: "start",
      module: new URL(this.#options.module, location.href).href,
      address: location.href,
      canvas: canvas.transferControlToOffscreen(),
    };
    worker.postMessage(start, [start.canvas]);

    const sendSize = () => {
      const [width, height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
      this.#post({ type: "size", width, height });
    };
    const sendVisibility = () => this.#post({ type: "visibility", hidden: document.hidden });
    sendSize();
    sendVisibility();
    new ResizeObserver(sendSize).observe(canvas);
    document.addEventListener("visibilitychange", sendVisibility);
    listenToKeys(canvas, this.#post);
    listenToPointer(canvas, ring, this.#post);
  }

  #receive(message: ToPage): void {
    if (!this.#worker) return; // the first reason to stop is the one to show
    switch (message.type) {
      case "ready": {
        const mismatch = checkStatsLayout(message.layout);
        if (mismatch) this.#fail(mismatch);
        else this.stage.progress("");
        break;
      }
      case "stats":
        this.#options.onStats?.(message.frame);
        break;
      case "scale":
        this.#options.onScale?.(message.scale);
        break;
      case "game": {
        const { name, body } = message;
        this.#options.on[name as keyof Heard](typeof body === "string" ? JSON.parse(body) : body);
        break;
      }
      case "news":
        this.stage.say(message.text);
        break;
      case "alert":
        this.stage.alert(message.text);
        break;
      case "progress":
        this.stage.progress(message.task, message.fraction);
        break;
      case "context":
        this.stage.cover(message.lost ? CONTEXT_LOST : "");
        break;
      case "no_webgl2":
        this.#stop(NO_WEBGL2);
        break;
      case "error":
        this.#fail(message.message);
        break;
      default:
        message satisfies never;
    }
  }

  #fail(cause: string): void {
    this.#stop(`The engine stopped: ${cause}`);
  }

  #stop(reason: string): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.stage.progress("");
    this.stage.cover(reason);
  }
}
