import { type DiagnosticsDigest, decodeFrameStats, STAT_COUNT } from "../index.js";

/** A packed frame that is zero but for the given indexes. */
export function frameWith(values: Record<number, number>): Float32Array {
  return Float32Array.from({ length: STAT_COUNT }, (_, i) => values[i] ?? 0);
}

export function digestWith(values: Partial<DiagnosticsDigest>): DiagnosticsDigest {
  return { ...decodeFrameStats([]), fps: 0, worstFrameTimeMs: 0, ...values };
}
