import { describe, expect, test } from "vitest";
import { InputState } from "../pages/host/input-state.js";
import { Scale } from "../pages/host/scale.js";
import { addressAt, readAddress } from "../pages/voxels/address.js";

describe("the scale", () => {
  const FULL = 1920 * 1080;

  /** Draws on a device on which a full picture takes `fullMs`, and returns the time of the last. */
  function draw(scale: Scale, fullMs: number, pictures = 60): number {
    let ms = 0;
    for (let i = 0; i < pictures; i++) {
      const share = scale.moving(FULL) ** 2;
      ms = fullMs * share;
      scale.measure(FULL * share, ms);
    }
    return ms;
  }

  test("falls on a slow device until it makes 24 pictures a second, and rises when the device recovers", () => {
    const scale = new Scale();
    expect(draw(scale, 900)).toBeLessThan(1000 / 24);
    expect(scale.moving(FULL)).toBeGreaterThan(0.14);
    expect(scale.still(FULL)).toBeCloseTo(Math.sqrt(400 / 900));
    draw(scale, 8);
    expect(scale.moving(FULL)).toBe(1);
  });

  test("keeps a picture that shows something on the slowest device", () => {
    const scale = new Scale();
    draw(scale, 100_000);
    expect(FULL * scale.moving(FULL) ** 2).toBeCloseTo(240 * 150);
    expect(scale.still(FULL)).toBe(scale.moving(FULL));
  });

  test("stays after one slow picture", () => {
    const scale = new Scale();
    draw(scale, 8);
    draw(scale, 3000, 1);
    draw(scale, 8, 2);
    expect(scale.moving(FULL)).toBe(1);
  });
});

test("a key that goes down and up between two frames counts in one", () => {
  const input = new InputState();
  for (const down of [true, false]) input.add({ type: "key", code: "KeyS", down });
  input.add({ type: "key", code: "ArrowRight", down: true });
  expect(input.take(100)).toMatchObject({ forward: -1, yaw: 9, pressed: ["KeyS", "ArrowRight"] });
  expect(input.take(200)).toMatchObject({ forward: 0, yaw: 18, pressed: [], held: ["ArrowRight"] });
});

test("the stick pushed far is fast, and keeps its direction", () => {
  const input = new InputState();
  input.add({ type: "stick", right: -3, forward: 4 });
  expect(input.take(16)).toMatchObject({ right: -0.6, forward: 0.8, fast: true });
});

describe("the 3D page's address", () => {
  const at = (query: string) => new URL(`http://localhost/3d.html?${query}`);

  test("names a terrain, and keeps that when the camera moves", () => {
    const moved = addressAt(
      at("seed=-9223372036854775808&landscape=highlands&levels=3"),
      [1.23456, 2, -3, 4, 5],
    );
    expect(readAddress(new URL(moved))).toEqual({
      choice: { seed: "-9223372036854775808", highlands: true, levels: 3, camera: [1.235, 2, -3, 4, 5] },
      problems: [],
    });
  });

  test.each([
    "seed=9223372036854775808",
    "seed=1.5",
    "landscape=moon",
    "radius=0",
    "levels=11",
    "camera=1,2,3",
    "camera=1,2,,4,5",
    "camera=1e300,0,0,0,0",
    "camera=0,0,0,0,91",
  ])("leaves out %s, and says so", (query) => {
    expect(readAddress(at(query))).toEqual({
      choice: { seed: "1", highlands: false },
      problems: [expect.stringContaining(`${query} is ignored: it must be`)],
    });
  });
});
