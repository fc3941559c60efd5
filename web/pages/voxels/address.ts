import type { Pose, TerrainChoice } from "./protocol.js";

/** Well inside the grid, which ends at 2³⁶ voxels. */
const MAX_COORDINATE = 1e10;

/** Reads the terrain that a URL names. A bad value is left out, and `problems` says why. */
export function readAddress(url: URL): { choice: TerrainChoice; problems: string[] } {
  const problems: string[] = [];
  function read<T>(name: string, wanted: string, parse: (text: string) => T | undefined): T | undefined {
    const text = url.searchParams.get(name);
    const value = text === null ? undefined : parse(text);
    if (text !== null && value === undefined)
      problems.push(`${name}=${text} is ignored: it must be ${wanted}`);
    return value;
  }
  const count = (name: string, least: number, most: number) =>
    read(name, `a whole number from ${least} to ${most}`, (text) =>
      /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined,
    );
  const landscapes = ["hills", "highlands"];
  const choice = {
    seed: read("seed", "a whole number of at most 64 bits", parseSeed) ?? "1",
    highlands:
      read("landscape", landscapes.join(" or "), (t) => landscapes.find((l) => l === t)) === "highlands",
    radius: count("radius", 1, 10),
    levels: count("levels", 1, 10),
    camera: read("camera", `x,y,z,yaw,pitch, within ${MAX_COORDINATE} of the origin`, parsePose),
  };
  return { choice, problems };
}

/** Returns the URL at which a terrain opens with this camera. */
export function addressAt(url: URL, camera: Pose): string {
  const next = new URL(url);
  next.searchParams.set("camera", camera.map((n) => Number(n.toFixed(3))).join());
  return next.href.replaceAll("%2C", ",");
}

function parseSeed(text: string): string | undefined {
  if (!/^-?\d+$/.test(text)) return undefined;
  const seed = BigInt(text);
  return BigInt.asIntN(64, seed) === seed ? String(seed) : undefined;
}

function parsePose(text: string): Pose | undefined {
  const pose = text.split(",").map((part) => (part.trim() ? Number(part) : Number.NaN));
  const fits = pose.length === 5 && pose.every((n) => Math.abs(n) <= MAX_COORDINATE);
  return fits && Math.abs(pose[4] ?? 0) <= 90 ? pose : undefined;
}
