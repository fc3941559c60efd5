import type { MapSnapshot } from "../index.js";

export const fromAbove: MapSnapshot = {
  axes: [0, 2, 1],
  layered: true,
  center: [10, 5, -20],
  side: 3,
  marks: [0, 0, 5, 0, 3, 0, 0, 0, 0],
  refCounts: [0, 0, 2, 0, 1, 0, 0, 0, 0],
  unsaved: [],
  loaders: [],
  followed: "0.1",
  previous: "0.1",
  next: "0.1",
  loaderCount: 2,
  active: 343,
  events: 49,
};
