import { mebibytes } from "../../format.js";
import { byId, errorText, onClick } from "../page.js";
import type { Send } from "./protocol.js";

/** The engine holds a file several times over, and WebAssembly has at most 4 GiB. */
const MAX_BYTES = 256 << 20;

/** Opens a file that is dropped anywhere on the page or chosen with the button. `refuse` hears "" for each try, and then any cause. */
export function listenForFiles(send: Send, refuse: (cause: string) => void): void {
  const open = async (files: FileList | null | undefined) => {
    const [file, ...more] = files ?? [];
    if (!file) return;
    refuse("");
    try {
      if (more.length > 0) throw new Error(`it came with ${more.length} more; drop one file at a time`);
      if (file.size > MAX_BYTES)
        throw new Error(
          `it has ${mebibytes(file.size)}, and this page opens at most ${mebibytes(MAX_BYTES)}`,
        );
      send("file", await withName(file));
    } catch (error) {
      refuse(`${file.name}: ${errorText(error)}`);
    }
  };

  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    void open(event.dataTransfer?.files);
  });
  const input = byId("file", HTMLInputElement);
  onClick("open", () => input.click());
  input.addEventListener("change", async () => {
    await open(input.files);
    input.value = ""; // so that the same file can be chosen again
  });
}

async function withName(file: File): Promise<Uint8Array> {
  try {
    return new Uint8Array(await new Blob([file.name, "\0", file]).arrayBuffer());
  } catch {
    throw new Error("it cannot be read; it may be a folder, or have been moved");
  }
}
