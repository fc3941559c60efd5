import type { DiagnosticsDigest } from "./aggregator.js";
import { element, PANEL_STYLE, RED, setText } from "./dom.js";
import { byteCount, mebibytes, round, tuple, words } from "./format.js";
import type { Pace } from "./pace.js";
import { engineReadings, statLine } from "./stat-text.js";
import type { StreamState } from "./stats-layout.js";
import type { StatReading } from "./stats-window.js";

const STATES: Record<StreamState, { label: string; color: string }> = {
  idle: { label: "Idle", color: "#3fb950" },
  loading: { label: "Loading", color: "#e3b341" },
  stalled: { label: "Stalled", color: RED },
};

const PACES: Record<Pace, string> = { keeping_up: "yes", catching_up: "catching up", behind: "no" };

const MAX_BAR_CELLS = 10;

/** A panel of text that shows a digest. Place and style `element` as you like. */
export class StatsOverlay {
  readonly element: HTMLElement;
  readonly #above = element("span");
  readonly #state = element("span", { fontWeight: "bold" });
  readonly #below = element("span");
  readonly #warnings = element("span", { color: RED });

  constructor(parent: Element) {
    const style = { ...PANEL_STYLE, whiteSpace: "pre-wrap" };
    this.element = element("div", style, this.#above, this.#state, this.#below, this.#warnings);
    this.element.className = "chunkstream-overlay";
    this.clear();
    parent.append(this.element);
  }

  /** Shows no figures until the next update. */
  clear(): void {
    setText(this.#above, "Waiting for stats");
    for (const part of [this.#state, this.#below, this.#warnings]) setText(part, "");
    delete this.#state.dataset.state;
  }

  /** `game` holds the game's own stats. Each stat whose schema says `overlay: true` gets a line. */
  update(d: DiagnosticsDigest, game: readonly StatReading[] = []): void {
    const camera = tuple([d.cameraX, d.cameraY, d.cameraZ]);
    const above = [
      `FPS: ${round(d.fps)}`,
      `Frame: ${d.frameTimeMs.toFixed(1)} ms (worst ${d.worstFrameTimeMs.toFixed(1)})`,
      `Camera: ${camera}`,
      `Yaw: ${round(d.cameraYaw)}°  Pitch: ${round(d.cameraPitch)}°`,
      `Resident: ${d.loadedChunks}${d.atlasTotal > 0 ? `  Atlas: ${d.atlasUsed}/${d.atlasTotal}` : ""}`,
      `Memory: ${mebibytes(d.wasmMemoryBytes)}`,
      "Stream: ",
    ];
    const below = [
      ` ${budgetBar(d.budgetUsed, d.chunkBudget)} ${round(d.budgetUsed, 1)}/${d.chunkBudget}`,
      ...(d.pace ? [`Keeps up: ${keepsUp(d, d.pace)}`] : []),
      ...(d.sentBytes > 0 ? [`Sent: ${byteCount(d.sentBytes)}`] : []),
      // The stat counts the map's preloaded and unloading squares as well as its cached ones.
      `Pending: ${d.pendingChunks}  Outside radius: ${d.cachedChunks}`,
      `Chunk: ${tuple([d.cameraChunkX, d.cameraChunkY, d.cameraChunkZ])}`,
      ...[...engineReadings(d), ...game].filter(({ stat }) => stat.overlay).map(statLine),
    ];
    setText(this.#above, above.join("\n"));
    setText(this.#below, below.join("\n"));
    setText(this.#warnings, ["", ...warnings(d)].join("\n"));

    const { label, color } = STATES[d.streamingState];
    setText(this.#state, label);
    this.#state.style.color = color;
    this.#state.dataset.state = d.streamingState;
  }
}

/** A player whose chunks are in memory, but not yet sent, is still waiting. */
function keepsUp({ streamingState, throttledLoaders }: DiagnosticsDigest, pace: Pace): string {
  const loading = PACES[streamingState === "stalled" ? "behind" : pace];
  if (!(throttledLoaders > 0)) return loading;
  const waiting = `${throttledLoaders} ${throttledLoaders === 1 ? "player waits" : "players wait"} for the network`;
  return loading === PACES.keeping_up ? waiting : `${loading}, and ${waiting}`;
}

/** A cell is a chunk, or a tenth of a larger budget. Any spending fills at least one. */
function budgetBar(used: number, budget: number): string {
  if (!(budget >= 1)) return "";
  const cells = Math.min(Math.floor(budget), MAX_BAR_CELLS);
  const full = used > 0 ? Math.min(Math.ceil((used * cells) / budget), cells) : 0;
  return "■".repeat(full) + "□".repeat(cells - full);
}

function warnings(d: DiagnosticsDigest): string[] {
  const lines = [];
  if (d.streamingState === "stalled") lines.push(`Reason: ${words(d.stallReason)}`);
  if (d.failedChunks > 0) lines.push(`Failed: ${d.failedChunks}`);
  if (d.saveFailing) lines.push(`Saving fails: ${d.unsavedChunks} unsaved`);
  return lines;
}
