import { element } from "../../dom.js";
import type { Settings } from "./protocol.js";

type Key = Exclude<keyof Settings, "paused" | "round">;
type Slider = [key: Key, label: string, min: number, max: number, step: number];

const GROUPS: Record<string, Slider[]> = {
  Speed: [
    ["budget", "Budget", 1, 32, 1],
    ["latencyMs", "Latency, ms", 0, 1000, 10],
  ],
  Radii: [
    ["radius", "Radius", 0, 16, 1],
    ["preloadRadius", "Preload radius", 0, 16, 1],
    ["unloadRadius", "Unload radius", 0, 16, 1],
  ],
  Weights: [
    ["distance", "Distance", 0, 2, 0.1],
    ["direction", "Direction", 0, 2, 0.1],
    ["lod", "Level of detail", 0, 2, 0.1],
    ["visibility", "Visibility", 0, 2, 0.1],
  ],
  Faults: [["failPercent", "Failing chunks, %", 0, 50, 1]],
};

const RADII: Key[] = ["radius", "preloadRadius", "unloadRadius"];

/** Returns the settings, which it keeps up to date. */
export function addSliders(
  parent: Element,
  initial: Settings,
  onChange: (settings: Partial<Settings>) => void,
): Readonly<Settings> {
  const values = { ...initial };
  const shows: (() => void)[] = [];
  for (const [title, sliders] of Object.entries(GROUPS)) {
    parent.append(element("h2", {}, title));
    for (const [key, label, min, max, step] of sliders) {
      const input = Object.assign(element("input"), { type: "range", id: key, min, max, step });
      const output = element("output");
      const show = () => {
        input.valueAsNumber = values[key];
        output.value = String(values[key]);
      };
      input.addEventListener("input", () => {
        const change = withRadiiInOrder(values, key, input.valueAsNumber);
        Object.assign(values, change);
        for (const showOne of shows) showOne();
        onChange(change);
      });
      shows.push(show);
      show();
      parent.append(Object.assign(element("label", {}, label, output, input), { htmlFor: key }));
    }
  }
  return values;
}

/** A radius pushes its neighbours along, so that the sliders show what the tracker uses. */
function withRadiiInOrder(values: Settings, key: Key, value: number): Partial<Settings> {
  const change: Partial<Settings> = { [key]: value };
  const moved = RADII.indexOf(key);
  if (moved < 0) return change;
  RADII.forEach((other, i) => {
    if (i < moved) change[other] = Math.min(values[other], value);
    if (i > moved) change[other] = Math.max(values[other], value);
  });
  return change;
}
