import { statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MAC_APPS = ["Google Chrome", "Chromium"].map(
  (name) => `/Applications/${name}.app/Contents/MacOS/${name}`,
);

/** Looks where scripts/setup.sh does. $CHROMIUM may be a path, or a name on PATH. */
export function findChromium(env = process.env, apps = MAC_APPS): string {
  const folders = env.PATH?.split(delimiter) ?? [];
  const places = (name: string) =>
    /[/\\]/.test(name) ? [name] : folders.map((folder) => resolve(folder, name));
  const found = (env.CHROMIUM ? [env.CHROMIUM] : [...NAMES, ...apps])
    .flatMap(places)
    .find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  if (found) return found;
  throw new Error(
    env.CHROMIUM
      ? `CHROMIUM is "${env.CHROMIUM}", which is neither a file nor a program on PATH`
      : "found neither Chromium nor Chrome; install one, or set CHROMIUM to the program's path",
  );
}
