import uPlot from "uplot";
import { element, MUTED, setText } from "../../dom.js";
import { round } from "../../format.js";

/** The last minute, a point for each quarter of a second. */
export interface History {
  /** Negative: before now. */
  seconds: number[];
  meanMs: number[];
  worstMs: number[];
  pending: number[];
  loadsPerSecond: number[];
}

interface Line {
  key: keyof History;
  label: string;
  color: string;
}

const PLOTS: Record<string, Line[]> = {
  "Frame time, ms": [
    { key: "worstMs", label: "worst", color: "#f0883e" },
    { key: "meanMs", label: "mean", color: "#a5d6ff" },
  ],
  "Pending chunks": [{ key: "pending", label: "", color: "#e3b341" }],
  "Loads a second": [{ key: "loadsPerSecond", label: "", color: "#3fb950" }],
};

const HEIGHT = 104;

/** Shows a history, or none. */
type Update = (history: History | undefined) => void;

/** Adds the plots to `parent`, and returns the function that updates them. */
export function addPlots(parent: Element): Update {
  const updates = Object.entries(PLOTS).map(([title, lines]) => addPlot(parent, title, lines));
  return (history) => {
    for (const update of updates) update(history);
  };
}

function addPlot(parent: Element, title: string, lines: Line[]): Update {
  const readouts = lines.map(({ color }) => element("span", { color }));
  const head = element("div", {}, element("strong", {}, title), ...readouts);
  const box = element("div", {}, head);
  head.className = "plot-head";
  box.className = "plot";
  parent.append(box);

  // The readouts show the point under the pointer, or else the latest.
  const read = (plot: uPlot) => {
    readouts.forEach((readout, i) => {
      const value = plot.data[i + 1]?.[plot.cursor.idx ?? plot.data[0].length - 1];
      setText(readout, typeof value === "number" ? `${lines[i]?.label} ${round(value, 1)}` : "");
    });
  };
  const axis = { stroke: MUTED, font: "11px system-ui, sans-serif", grid: { stroke: "#21262d", width: 1 } };
  const options: uPlot.Options = {
    width: box.clientWidth,
    height: HEIGHT,
    padding: [8, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: "history" } },
    scales: {
      x: { time: false, range: [-60, 0] },
      y: { range: (_plot, _min, max) => [0, Math.max(max * 1.1, 1)] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        ticks: { show: false },
        values: (_plot, ticks) => ticks.map((s) => (s === 0 ? "now" : `${s} s`)),
      },
      {
        ...axis,
        size: 44,
        space: 22,
        ticks: { show: false },
        values: (_plot, ticks) => ticks.map(shortNumber),
      },
    ],
    series: [
      {},
      ...lines.map(({ color }) => ({ stroke: color, fill: `${color}14`, points: { show: false } })),
    ],
    hooks: { setCursor: [read], setData: [read] },
  };
  const plot = new uPlot(options, [[], ...lines.map(() => [])], box);
  new ResizeObserver(() => plot.setSize({ width: box.clientWidth, height: HEIGHT })).observe(head);
  return (history) => plot.setData([history?.seconds ?? [], ...lines.map(({ key }) => history?.[key] ?? [])]);
}

function shortNumber(value: number): string {
  if (value >= 1e6) return `${round(value / 1e6, 2)}M`;
  return value >= 1e4 ? `${round(value / 1e3, 1)}k` : round(value, 2);
}
