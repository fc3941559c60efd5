// The worker's own, and wasm_exec.js's.
declare function importScripts(url: string): void;
declare const Go: new () => {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
};

const GZIP_MAGIC = 0x1f8b;

/** Fetches and compiles a module, which may be compressed. The fraction is missing if the host gives no size. */
export async function download(
  url: string,
  onProgress: (fraction: number | undefined) => void,
): Promise<WebAssembly.Module> {
  const name = new URL(url).pathname.split("/").at(-1);
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${name}: HTTP ${response.status}`);
  const total = Number(response.headers.get("Content-Length"));
  let done = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(part, next) {
      done += part.length;
      onProgress(total > 0 ? Math.min(done / total, 1) : undefined);
      next.enqueue(part);
    },
  });
  const bytes = await new Response(response.body.pipeThrough(counter)).arrayBuffer();
  try {
    return await WebAssembly.compile(await unpack(bytes));
  } catch (cause) {
    throw new Error(`${name} is damaged, or is no WebAssembly (${cause})`);
  }
}

/** Goes by the content, since some hosts have the browser unpack a .gz file on the way. */
async function unpack(bytes: ArrayBuffer): Promise<ArrayBuffer> {
  if (new DataView(bytes).getUint16(0) !== GZIP_MAGIC) return bytes;
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

/** Runs a Go program in this worker, until it exits. */
export async function runGo(module: WebAssembly.Module): Promise<void> {
  importScripts("wasm_exec.js");
  const go = new Go();
  await go.run(await WebAssembly.instantiate(module, go.importObject));
}
