import { expect, expectTypeOf, test } from "vitest";
import {
  isRenderToGameMessage,
  type RenderToGameMessage,
  STATS_LAYOUT,
  type StatsMessage,
} from "../index.js";
import { frameWith } from "./frames.js";

test("each variant is recognised after crossing a port", () => {
  const variants: { [T in RenderToGameMessage["type"]]: Extract<RenderToGameMessage, { type: T }> } = {
    ready: { type: "ready", layout: STATS_LAYOUT },
    stats: { type: "stats", frame: frameWith({}) },
    animation_complete: { type: "animation_complete" },
    error: { type: "error", message: "no memory" },
  };
  for (const message of Object.values(variants)) {
    expect(isRenderToGameMessage(structuredClone(message)), message.type).toBe(true);
  }
});

// tsc checks this file, and fails if a line marked as an error is accepted.
test("what the types refuse is refused at run time too", () => {
  const wrong: RenderToGameMessage[] = [
    // @ts-expect-error a frame is a Float32Array
    { type: "stats", frame: [1, 2] },
    // @ts-expect-error a stats message needs its frame
    { type: "stats" },
    // @ts-expect-error a layout holds numbers
    { type: "ready", layout: ["a"] },
    // @ts-expect-error an error is text
    { type: "error", message: 404 },
    // @ts-expect-error no such variant
    { type: "statistics" },
    // @ts-expect-error not a message
    null,
  ];
  expect(wrong.filter(isRenderToGameMessage)).toEqual([]);
  expectTypeOf<Extract<RenderToGameMessage, { type: "stats" }>>().toEqualTypeOf<StatsMessage>();
});
