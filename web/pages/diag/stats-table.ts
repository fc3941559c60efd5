import { setText } from "../../dom.js";
import { statValue } from "../../stat-text.js";
import type { StatDescription } from "../../stats-layout.js";
import type { StatReading } from "../../stats-window.js";
import { fitRows } from "../page.js";

const AGGREGATE_NOTES: Record<StatDescription["aggregate"], string> = {
  latest: "",
  mean: "The mean of the last 60 frames.",
  max: "The most in the last 60 frames.",
  sum: "The sum of the last 60 frames.",
};

/** Gives each stat a row: its name, value, unit and meaning. */
export function showStats(table: HTMLTableElement, readings: readonly StatReading[]): void {
  for (const [row, reading] of fitRows(table, readings)) {
    const { name, unit, description, kind, aggregate } = reading.stat;
    const note = kind === "counter" ? "A total since the start." : AGGREGATE_NOTES[aggregate];
    [name, statValue(reading), unit, `${description} ${note}`.trim()].forEach((text, i) => {
      setText(row.cells[i] ?? row.insertCell(), text);
    });
  }
}
