import { setText } from "../../dom.js";
import { checkStatsLayout, DebugMap, ExplainPanel, StatsAggregator, StatsOverlay } from "../../index.js";
import { byId } from "../page.js";
import { type Answer, Connection, type Report, unpackFrames } from "./connection.js";
import { Navigation } from "./navigation.js";
import { addPlots } from "./plots.js";
import { addStatsTable } from "./stats-table.js";

const aggregator = new StatsAggregator();
const overlay = new StatsOverlay(byId("overlay", HTMLElement));
const explain = new ExplainPanel(byId("explain", HTMLElement));
const map = new DebugMap(byId("map", HTMLElement), {
  onSelect: (pos) => connection.change({ explain: pos }),
});
const updatePlots = addPlots(byId("plots", HTMLElement));
const updateTable = addStatsTable(byId("stats", HTMLElement));
let layoutError: string | undefined;

const connection = new Connection({
  report: showReport,
  // The loader's ID is the only part of the view that the page cannot check itself.
  refused: () => navigation.loaderIsUnknown(),
  lost: (reason) => showStatus("lost", `Disconnected (${reason}). Retrying.`),
});
const navigation = new Navigation(connection);
void connection.run();

function showReport(report: Report, fresh: boolean): void {
  if (fresh) {
    aggregator.reset();
    layoutError = checkStatsLayout(report.layout);
  }
  navigation.update(report);
  if (layoutError) {
    showStatus("lost", `Reload the page: ${layoutError}`);
  } else if (report.streamers.length === 0) {
    showStatus("waiting", "No streamer is watched. Call diag.Watch.");
  } else if (!report.answer) {
    showStatus("waiting", "The program is running but not ticking: Publish is not being called.");
  } else {
    showStatus("live", "Live");
    showAnswer(report.answer, report.layout.length);
  }
}

function showAnswer(answer: Answer, statCount: number): void {
  for (const frame of unpackFrames(answer.frames, statCount)) aggregator.push(frame);
  const digest = aggregator.digest();
  if (digest) {
    overlay.update(digest);
    updateTable(digest);
  }
  map.update(answer.map);
  map.select(answer.explanation?.pos);
  explain.update(answer.explanation);
  updatePlots(answer.plots);
}

function showStatus(status: "live" | "waiting" | "lost", text: string): void {
  document.body.dataset.status = status;
  setText(byId("status", HTMLElement), text);
}
