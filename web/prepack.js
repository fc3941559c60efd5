// Starts the package afresh, so that it holds the licence and no file of an older build.
import { copyFileSync, rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
copyFileSync("../LICENSE", "LICENSE");
