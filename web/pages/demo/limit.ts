import { round } from "../../format.js";
import type { DiagnosticsDigest } from "../../index.js";
import type { Settings } from "./protocol.js";

/** Names what holds the stream back, so that a slider that changes nothing is no puzzle. */
export function limitOf(
  { budget, latencyMs }: Pick<Settings, "budget" | "latencyMs">,
  workers: number,
  {
    frameTimeMs,
    stallReason,
    streamingState,
  }: Pick<DiagnosticsDigest, "frameTimeMs" | "stallReason" | "streamingState">,
): string {
  if (streamingState === "idle")
    return "Nothing limits the stream: all within the radius is loaded. Move to see what does.";
  if (stallReason === "paused") return "The pause limits the stream: nothing loads.";
  if (stallReason === "failing_loads") return "Failing chunks limit the stream: they wait to be tried again.";
  const supply = (workers * frameTimeMs) / latencyMs;
  if (!(supply < budget)) return `Budget limits the stream: ${chunks(budget)} a frame.`;
  const source = `${workers} workers bring ${chunks(supply)} a frame`;
  return `Latency limits the stream: ${source}. Lower it to see Budget work.`;
}

function chunks(count: number): string {
  const text = round(count, count < 0.1 ? 2 : 1);
  return `${text} ${text === "1" ? "chunk" : "chunks"}`;
}
