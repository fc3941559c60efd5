import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { IdleClock } from "../pages/host/idle-clock.js";
import { Pictures } from "../pages/host/pictures.js";

const FULL = { width: 1600, height: 1000 };

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "performance"] }));
afterEach(() => void vi.useRealTimers());

/** A game whose frames compute for `gameMs`, on a device that needs `fullMs` for a picture of full size. */
function rig(fullMs: number, gameMs: number) {
  let freeMs = 0;
  const widths: number[] = [];
  const gl = {
    SIGNALED: "done",
    fenceSync() {
      widths.push(canvas.width);
      freeMs = Math.max(freeMs, performance.now()) + fullMs * (canvas.width / FULL.width) ** 2;
      return { doneMs: freeMs };
    },
    getSyncParameter: ({ doneMs }: { doneMs: number }) => (performance.now() >= doneMs ? "done" : "busy"),
    isContextLost: () => false,
    deleteSync() {},
    flush() {},
  };
  const canvas = Object.assign(new EventTarget(), { width: 0, height: 0, getContext: () => gl });
  const idle = new IdleClock();
  const pictures = new Pictures(canvas as unknown as OffscreenCanvas, idle, () => {});
  pictures.resize(FULL);

  /** Plays frames, and returns the width of each picture that they drew. */
  return (frames: number, changed: boolean, visible = true) => {
    for (let i = 0; i < frames; i++) {
      idle.during(() => {
        vi.advanceTimersByTime(gameMs);
        if (pictures.begin(changed, visible)) pictures.end();
      });
      vi.advanceTimersByTime(Math.max(16 - gameMs, 4));
    }
    return widths.splice(0);
  };
}

test("a quick device draws each frame at full size, and nothing at rest or in a hidden tab", () => {
  const play = rig(10, 2);
  play(30, true);
  expect(play(20, true)).toEqual(Array(20).fill(FULL.width));
  expect(play(100, false)).toEqual([]);
  expect(play(10, true, false)).toEqual([]);
  expect(play(10, false)).toEqual([FULL.width]);
});

test("a slow device draws smaller while the scene changes, and one full picture once it rests", () => {
  const play = rig(300, 2);
  const last = play(200, true).at(-1);
  expect(last).toBeGreaterThan(FULL.width / 5);
  expect(last).toBeLessThan(FULL.width / 2);
  expect(play(200, false).filter((width) => width > FULL.width / 2)).toEqual([FULL.width]);
});

test("a game that is itself slow keeps its full size", () => {
  const play = rig(10, 90);
  expect(play(40, true).at(-1)).toBe(FULL.width);
});
