import type { DiagnosticsDigest } from "../../aggregator.js";
import { element, setText } from "../../dom.js";
import { round } from "../../format.js";
import { STATS } from "../../stats-layout.js";

/** Fills a description list with every stat of the schema, and returns the function that updates it. */
export function addStatsTable(list: Element): (digest: DiagnosticsDigest) => void {
  const rows = STATS.map((stat) => {
    const [name, value] = [element("dt", {}, stat.name), element("dd")];
    name.title = stat.unit ? `${stat.description} (${stat.unit})` : stat.description;
    list.append(name, value);
    return { key: stat.key, value };
  });
  return (digest) => {
    for (const { key, value } of rows) {
      const latest = digest[key];
      setText(value, typeof latest === "number" ? round(latest, 2) : String(latest));
    }
  };
}
