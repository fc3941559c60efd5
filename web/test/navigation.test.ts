import { expect, test } from "vitest";
import type { MapSnapshot } from "../index.js";
import { Navigation } from "../pages/diag/navigation.js";
import type { Report } from "../pages/diag/report.js";
import { queryOf, type View, viewOf } from "../pages/diag/view.js";
import { fromAbove } from "./maps.js";

function report(map: Partial<MapSnapshot> = {}, level = 0): Report {
  const plots = { seconds: [], meanMs: [], worstMs: [], pending: [], loadsPerSecond: [] };
  const answer = {
    frames: "",
    sequence: 0,
    waits: [],
    plots,
    map: { ...fromAbove, side: 19, ...map },
    level,
    levels: 4,
  };
  return { streamers: ["terrain"], streamer: "terrain", probe: "", layout: [], answer };
}

function showing(map?: Partial<MapSnapshot>) {
  const navigation = new Navigation(() => {});
  navigation.receive({}, report(map));
  return navigation;
}

test.each([
  [" (2, 0, -1) ", {}, [2, 0, -1]],
  ["2 0 -1", {}, [2, 0, -1]],
  ["2,3", { layered: false }, [2, 0, 3]],
  ["2,3", { layered: false, axes: [0, 1, 2] }, [2, 3, 0]],
] as const)("%j is a chunk, before the first map as after it", (text, map, pos) => {
  const late = showing(map);
  late.goTo(text);
  const early = new Navigation(() => {});
  early.goTo(text);
  early.receive(early.question, report(map));
  for (const { view } of [late, early]) expect(view).toMatchObject({ at: pos, explain: pos });
});

test.each(["", "2,3", "1,2,3,4", "1.5,0,0", "a,b,c", "2147483648,0,0"])("%j is not a chunk in 3D", (text) => {
  const navigation = showing();
  navigation.goTo(text);
  expect([queryOf(navigation.view), navigation.badChunk]).toEqual([
    "",
    expect.stringContaining("whole numbers"),
  ]);
});

test("every view survives the address", () => {
  const view: Required<View> = {
    streamer: "mobs & #1, 100%2C ü",
    follow: "4294967295.7",
    step: -3,
    at: [-(2 ** 31), 0, 2 ** 31 - 1],
    layer: -2,
    level: 3,
    reach: 12,
    explain: [0, 0, 0],
  };
  expect(viewOf(new URL(`http://localhost/#${queryOf(view)}`).hash.slice(1))).toEqual({ view, ignored: [] });
});

test("quick clicks add up, and an answer to an older view undoes none", () => {
  const navigation = showing();
  navigation.step(1);
  const first = navigation.question;
  navigation.step(1);
  navigation.zoom(1.5);
  navigation.zoom(1.5);
  expect(navigation.receive(first, report({ followed: "1.1" }))).toBe(true);
  expect([queryOf(navigation.view), navigation.followed]).toEqual(["reach=4&step=2", "1.1"]);
  navigation.receive(navigation.question, report({ followed: "2.1", side: 9 }));
  expect(queryOf(navigation.view)).toBe("follow=2.1&reach=4");
});

test("zooming out past the largest map is not saved up", () => {
  const navigation = showing();
  for (let i = 0; i < 100; i++) navigation.zoom(0.5);
  navigation.receive(navigation.question, report({ side: 81 }));
  navigation.zoom(2);
  expect(navigation.view.reach).toBe(20);
});

test("another level shows the same place", () => {
  const navigation = showing();
  navigation.goTo("5, -1, -6");
  for (let i = 0; i < 2; i++) navigation.changeLevel(1);
  expect(navigation.view).toMatchObject({ level: 2, at: [1, -1, -2], explain: [1, -1, -2] });
  navigation.changeLevel(9);
  expect(navigation.view.level).toBe(3);
  navigation.changeLevel(-9);
  expect(navigation.view).toMatchObject({ level: 0, at: [5, -1, -6], explain: [5, -1, -6] });
});

test("a chunk chosen at a coarse level leads to its first child, not to the chunk left behind", () => {
  const navigation = showing();
  navigation.goTo("5, 0, 0");
  navigation.changeLevel(1);
  navigation.select([7, 0, 1]);
  navigation.changeLevel(-1);
  expect(navigation.view).toMatchObject({ at: [5, 0, 0], explain: [14, 0, 2] });
});

test("an address that names a loader long gone falls back to the viewer, and says so", () => {
  const navigation = new Navigation(() => {});
  navigation.open("follow=9.1&reach=5");
  expect(navigation.receive(navigation.question, report())).toBe(false);
  expect([queryOf(navigation.view), navigation.message]).toEqual(["reach=5", "No loader has the ID #9:1."]);
});
