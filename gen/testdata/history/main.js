// Prints what main.go prints, from the snapshots that it wrote.
import { readFileSync } from "node:fs";

const showOne = (v) => (typeof v === "object" ? `[${show(v)}]` : typeof v === "string" ? JSON.stringify(v) : String(v));
const show = (list) => Array.from(list, showOne).join(" ");

for (const [h, versions] of JSON.parse(readFileSync("histories.json", "utf8")).entries()) {
  for (const [v, version] of versions.entries()) {
    const [, read] = Object.entries(await import(`./h${h}/v${v}/s.js`)).find(([name]) => name.startsWith("read"));
    for (let from = 0; from <= v; from++) {
      const table = read(readFileSync(`h${h}/v${from}/rows.bin`));
      let line = `h${h} v${v} from v${from}:`;
      for (const id of version.Rows.keys()) {
        const row = table.row(2n ** 32n + BigInt(id));
        for (const name of row < 0 ? [] : version.Columns) {
          const places = table.columns[name].length / table.rows;
          line += ` ${name}=${show(table.columns[name].slice(row * places, (row + 1) * places))}${table.hasKey?.[name]?.[row] ? "*" : ""}`;
        }
        line += ";";
      }
      console.log(line);
    }
  }
}
