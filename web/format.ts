/** Rounds to at most `digits` decimals, with no trailing zero and no "-0". */
export function round(value: number, digits = 0): string {
  return String(Number(value.toFixed(digits)));
}

/** Formats a position as Go does: "(2, 0, -1)". */
export function tuple(values: readonly number[]): string {
  return `(${values.map((value) => round(value)).join(", ")})`;
}

export function mebibytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

/** Writes a size in MiB, unless it is less than one. */
export function byteCount(bytes: number): string {
  return bytes >= 2 ** 20 ? mebibytes(bytes) : `${round(bytes)} bytes`;
}

/** Turns an enum's value, such as "slow_source", into words. */
export function words(name: string): string {
  return name.replaceAll("_", " ");
}

/** Writes a loader's ID, "3.1" in Go, as "#3:1", which nobody takes for a decimal. */
export function loaderName(id: string): string {
  return `#${id.replace(".", ":")}`;
}
