import { expect, test } from "vitest";
import { describeAnimals, type Place } from "../pages/multiplayer/animals.js";

const creature = (pos: Place, coat: number, player = false) => ({ id: 1n, pos, coat, player });

test("animals are listed nearest first, with their way from the eye, and players are not", () => {
  const creatures = [
    creature([10, 0, 29], 74),
    creature([7, 0, 16], 255),
    creature([11, 0, 20], 240, true),
    creature([12, 50, 20], 150),
  ];
  expect(describeAnimals(creatures, [10, 0, 20])).toEqual([
    ["Grey sheep", "2", "east"],
    ["White sheep", "5", "north-west"],
    ["Black sheep", "9", "south"],
  ]);
});
