import { expect, test } from "vitest";
import { limitOf } from "../pages/demo/limit.js";

test.each([
  [4, 60, 15, "none", "Latency limits the stream: 4 workers bring 1 chunk a frame."],
  [4, 60, 100, "none", "Budget limits the stream: 4 chunks a frame."],
  [1, 0, 0, "none", "Budget limits the stream: 1 chunk a frame."],
  [4, 60, 15, "paused", "The pause limits"],
  [4, 60, 15, "failing_loads", "Failing chunks limit"],
] as const)(
  "budget %d, latency %d, frames of %d ms, stall %s",
  (budget, latencyMs, frameTimeMs, stallReason, want) => {
    const streamingState = stallReason === "none" ? "loading" : "stalled";
    expect(limitOf({ budget, latencyMs }, 4, { frameTimeMs, stallReason, streamingState })).toContain(want);
  },
);
