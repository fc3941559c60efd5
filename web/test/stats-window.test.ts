import { expect, test } from "vitest";
import { type StatDescription, StatsWindow } from "../index.js";
import { STATS } from "./fixture/game.js";

function reading(how: Partial<StatDescription>, values: number[]) {
  const frames = new StatsWindow(
    STATS.slice(0, 1).map((stat) => ({ ...stat, kind: "gauge", ...how })),
    3,
  );
  for (const value of values) frames.push([value]);
  return frames.readings()[0]?.value;
}

test.each([
  ["latest", 2, -4],
  ["mean", 4, -3],
  ["max", 7, -2],
  ["sum", 12, -6],
] as const)("%s covers the window's frames, and no older or missing one", (aggregate, full, early) => {
  expect(reading({ aggregate }, [900, 800, 3, 7, 2])).toBe(full);
  expect(reading({ aggregate }, [-2, -4])).toBe(early);
  expect(reading({ aggregate }, [])).toBeUndefined();
});

test("a counter is its latest total, exact beyond what a float32 holds", () => {
  expect(reading({ kind: "counter", aggregate: "sum" }, [2 ** 40, 2 ** 40 + 1])).toBe(2 ** 40 + 1);
});
