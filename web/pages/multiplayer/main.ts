// The page of examples/multiplayer. The game is Go, in a worker; this lists the creatures that it is sent.

import { setText } from "../../dom.js";
import { Host } from "../host/host.js";
import { byId, fitRows } from "../page.js";
import { describeAnimals, type Place } from "./animals.js";
import { CreaturesTable } from "./creatures.js";

const creatures = new CreaturesTable();

function listAnimals(eye: Place): void {
  const animals = describeAnimals(creatures.rows.values(), eye);
  for (const [row, texts] of fitRows(byId("animals", HTMLTableElement), animals)) {
    for (const [i, text] of texts.entries()) setText(row.cells[i] ?? row.insertCell(), text);
  }
}

new Host<{ update: Uint8Array; eye: Place; noCache: string }>({
  parent: byId("stage", HTMLElement),
  module: "game.wasm.gz",
  on: {
    update: (bytes) => creatures.applyUpdate(bytes),
    eye: listAnimals,
    noCache: (why) => setText(byId("no-cache", HTMLElement), `The land is not kept between visits. ${why}`),
  },
});
