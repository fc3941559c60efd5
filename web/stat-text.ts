import { mebibytes, round, words } from "./format.js";
import { type FrameStats, STATS, type StatDescription } from "./stats-layout.js";
import type { StatReading } from "./stats-window.js";

/** The engine's decoded stats, in the form that a game's come in. */
export function engineReadings(stats: FrameStats): StatReading[] {
  return STATS.map((stat) => {
    const value = stats[stat.key];
    return { stat, value: typeof value === "string" ? stat.values.indexOf(value) : Number(value) };
  });
}

/** Turns "mobs_alive" into "Mobs alive". */
export function statLabel({ name }: StatDescription): string {
  return words(name).replace(/^./, (first) => first.toUpperCase());
}

/** A reading's value, without its unit. */
export function statValue({ stat, value }: StatReading): string {
  if (stat.type === "bool") return value === 0 ? "no" : "yes";
  return words(stat.values[value] ?? round(value, 2));
}

/** A reading as the overlay's line, such as "Gold mined: 5 coins". A unit that ends the name is not repeated. */
export function statLine(reading: StatReading): string {
  const { stat, value } = reading;
  const large = stat.unit === "bytes" && value >= 2 ** 20;
  const unit = `_${stat.name}`.endsWith(`_${stat.unit}`) ? "" : stat.unit;
  return `${statLabel(stat)}: ${large ? mebibytes(value) : `${statValue(reading)} ${unit}`}`.trimEnd();
}
