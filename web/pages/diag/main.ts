import { type ChunkExplanation, checkStatsLayout, DebugMap, ExplainPanel } from "../../index.js";
import { byId } from "../page.js";
import { keepInAddress } from "./address.js";
import { Connection } from "./connection.js";
import { Controls } from "./controls.js";
import { Figures } from "./figures.js";
import { Navigation } from "./navigation.js";
import type { Answer, Report } from "./report.js";
import { Status } from "./status.js";
import type { View } from "./view.js";
import { WaitList } from "./waits.js";

const navigation = new Navigation(showView);
const connection = new Connection({
  view: () => navigation.question,
  report: showReport,
  failed: (problem) => status.set("lost", `${problem} Retrying.`),
});
const writeAddress = keepInAddress(navigation);
const controls = new Controls(navigation, revealMap);
const status = new Status();
const figures = new Figures();
const waits = new WaitList((name) => {
  navigation.follow(name);
  revealMap();
});
const explain = new ExplainPanel(byId("explain", HTMLElement), { onClose: closeExplanation });
const map = new DebugMap(byId("map", HTMLElement), {
  onSelect: (pos) => navigation.select(pos),
  onPan: (center) => navigation.pan(center),
  onZoom: (factor) => navigation.zoom(factor),
});
/** The streamer that the view named when the page was last emptied. */
let chosenStreamer: string | undefined;
/** The answer in the Explain panel. */
let explanation: ChunkExplanation | undefined;

addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape") return;
  if (target instanceof Node && map.element.contains(target)) closeExplanation();
  else map.focus();
});
navigation.open(location.hash.slice(1));
void connection.run();

function closeExplanation(): void {
  navigation.select(undefined);
  map.focus();
}

function revealMap(): void {
  map.element.querySelector("canvas")?.scrollIntoView({ block: "nearest" });
}

function showView(): void {
  const { view } = navigation;
  if (view.streamer !== chosenStreamer) clear();
  chosenStreamer = view.streamer;
  map.select(view.explain);
  showExplanation(explanation);
  controls.showView();
  writeAddress();
  connection.refresh();
}

/** Empties the page, so that no streamer's figures stand under another's name. */
function clear(): void {
  status.forgetValues();
  figures.clear();
  waits.update(undefined);
  map.update(undefined);
  showExplanation(undefined);
}

function showReport(asked: View, report: Report, fresh: boolean): void {
  const { answer, layout, streamers } = report;
  const layoutError = checkStatsLayout(layout);
  if (fresh) clear();
  controls.showStreamers(report);
  const fitToShow = navigation.receive(asked, report);
  controls.showView();
  if (layoutError) {
    status.set("lost", `Reload the page: ${layoutError}`);
  } else if (streamers.length === 0) {
    status.set("waiting", "No streamer is watched. Call diag.Watch.");
  } else if (!answer) {
    status.set("waiting", "This streamer is not ticking: its Publish is not being called.");
  } else {
    status.set("live", "Live");
    figures.update(answer, layout.length);
    waits.update(answer.waits);
    if (fitToShow) showMap(answer);
  }
}

function showMap(answer: Answer): void {
  controls.showAnswer(answer);
  map.update({ ...answer.map, followed: navigation.followed ?? "" });
  showExplanation(answer.explanation);
}

/** An answer may be to a question from before the last click, and is then not shown. */
function showExplanation(answer: ChunkExplanation | undefined): void {
  const { explain: pos, level = 0 } = navigation.view;
  explanation = String(answer?.pos) === String(pos) && (answer?.level ?? 0) === level ? answer : undefined;
  if (pos && !explanation) explain.showPending(pos);
  else explain.update(explanation);
}
