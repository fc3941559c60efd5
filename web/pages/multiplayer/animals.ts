import type { CreaturesRow } from "./creatures.js";

export type Place = CreaturesRow["pos"];

const COMPASS = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];

/** Gives each animal's kind, distance and direction, nearest first. */
export function describeAnimals(creatures: Iterable<CreaturesRow>, eye: Place): string[][] {
  return [...creatures]
    .filter(({ player }) => !player)
    .map(({ pos, coat }) => ({ coat, east: pos[0] - eye[0], north: eye[2] - pos[2] }))
    .sort((a, b) => Math.hypot(a.east, a.north) - Math.hypot(b.east, b.north))
    .map(({ coat, east, north }) => [
      `${coat > 200 ? "White" : coat > 100 ? "Grey" : "Black"} sheep`,
      Math.hypot(east, north).toFixed(0),
      COMPASS.at(Math.round(Math.atan2(east, north) / (Math.PI / 4))) ?? "",
    ]);
}
