// Runs package render's test binary, built for js/wasm, in a worker. render/chromium_test.go serves it.

interface Go {
  argv: string[];
  importObject: WebAssembly.Imports;
  exit(code: number): void;
  run(instance: WebAssembly.Instance): Promise<void>;
}

// The worker's own, and wasm_exec.js's.
declare function importScripts(url: string): void;
declare const Go: new () => Go;
declare const fs: { writeSync(fd: number, bytes: Uint8Array): number };

type Call = [name: string, args: unknown[]];
type Methods = Record<string, (...args: unknown[]) => unknown>;

/** Returns the calls that work makes on a context. */
function spy(gl: Methods, work: () => void): Call[] {
  const calls: Call[] = [];
  const members = Object.getOwnPropertyDescriptors(WebGL2RenderingContext.prototype);
  const methods = Object.entries(members).filter(([, member]) => member.value instanceof Function);
  for (const [name, member] of methods) {
    gl[name] = (...args) => {
      calls.push([name, args.map((arg) => (arg instanceof Float32Array ? arg.slice(0, 16) : arg))]);
      return Reflect.apply(member.value, gl, args);
    };
  }
  work();
  for (const [name] of methods) delete gl[name];
  return calls;
}

/** Waits until all that was drawn is done, which finish() does not do in Chromium. */
function finish(gl: WebGL2RenderingContext): void {
  gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
}

/** Returns what draws one of the frames again from its uniforms, with the program and textures that are bound. */
function replayer(gl: WebGL2RenderingContext & Methods, frames: Call[][]): (frame: number) => void {
  const uniforms = frames.map((calls) => calls.filter(([name]) => name.startsWith("uniform")));
  return (frame) => {
    for (const [name, args] of uniforms[frame] ?? []) gl[name]?.(...args);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    finish(gl);
  };
}

/** Has a context claim a smaller MAX_TEXTURE_SIZE. */
function limitTextures(gl: WebGL2RenderingContext, side: number): void {
  const ask = gl.getParameter.bind(gl);
  gl.getParameter = (name) => (name === gl.MAX_TEXTURE_SIZE ? side : ask(name));
}

/** Fetches from the test's server at once. A test need not then wait for a promise. */
function download(url: string): Uint8Array {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.responseType = "arraybuffer";
  request.send();
  return new Uint8Array(request.response);
}

async function main(): Promise<void> {
  let output = "";
  let status = 1;
  try {
    importScripts("wasm_exec.js");
    Object.assign(globalThis, { helpers: { spy, finish, replayer, limitTextures, download } });
    const decoder = new TextDecoder();
    fs.writeSync = (_, bytes) => {
      output += decoder.decode(bytes, { stream: true });
      return bytes.length;
    };
    const go = new Go();
    go.argv = ["render.test", ...new URLSearchParams(location.search).getAll("arg")];
    go.exit = (code) => {
      status = code;
    };
    const { instance } = await WebAssembly.instantiateStreaming(fetch("test.wasm"), go.importObject);
    await go.run(instance);
  } catch (error) {
    output += String(error);
  }
  await fetch(`done?status=${status}`, { method: "POST", body: output });
}

void main();

export {};
