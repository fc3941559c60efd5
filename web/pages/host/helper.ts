import { errorText } from "../page.js";
import { runGo } from "./module.js";

/** A string is the reason why a helper will send no more replies. */
export type Reply = Uint8Array | string;

export interface HelperStart {
  type: "help";
  module: WebAssembly.Module;
  /** Requests wait in the port until Go is ready for them. */
  port: MessagePort;
}

/** Starts another worker on this script and a module, and returns the function that sends it a request. */
export function startHelper(
  module: WebAssembly.Module,
  hear: (reply: Reply) => void,
): (request: Uint8Array) => void {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }: MessageEvent<Reply>) => hear(data);
  try {
    const worker = new Worker(location.href);
    worker.addEventListener("error", (event) => {
      event.preventDefault(); // or it would count as an error of the game's worker
      hear(event.message || "a worker did not load");
    });
    worker.postMessage({ type: "help", module, port: port2 } satisfies HelperStart, [port2]);
  } catch (error) {
    hear(errorText(error)); // some browsers let no worker start another
  }
  return (request) => port1.postMessage(request, [request.buffer]);
}

/** Is the helper: Go's `webhost.Serve` calls the global `serve`. */
export async function help({ module, port }: HelperStart): Promise<void> {
  const serve = (answer: (request: Uint8Array) => Uint8Array | undefined) => {
    port.onmessage = ({ data }: MessageEvent<Uint8Array>) => {
      const reply = answer(data);
      if (reply) port.postMessage(reply, [reply.buffer]);
    };
  };
  Object.assign(globalThis, { serve });
  port.postMessage(await runGo(module).then(() => "its program has ended", errorText));
}
