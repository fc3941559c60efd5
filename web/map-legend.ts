import { element, MUTED } from "./dom.js";
import { INK, RADII, UNSAVED_COLOR } from "./map-painter.js";
import { MAP_MARKS, type MapMark } from "./map-snapshot.js";

const GLYPHS: Partial<Record<MapMark["name"], string>> = { cached: "·", failed: "×" };

/** The word that the legend, the map's caption and Explain use for a kind of square. */
export function markWord({ name }: MapMark): string {
  return name === "none" ? "empty" : name;
}

/** The legend's entry for hollow squares, which only a pyramid's map has. */
export function hiddenEntry(): HTMLElement {
  return entry("in memory, not shown", { border: `2px solid ${MAP_MARKS[3].color}` });
}

export function legend(...more: HTMLElement[]): HTMLElement {
  const empty = MAP_MARKS[0].color;
  return element(
    "div",
    { display: "flex", flexWrap: "wrap", gap: "1px 12px", marginTop: "6px", fontSize: "11px", color: MUTED },
    ...MAP_MARKS.map((mark) => {
      const look = { background: mark.color, color: mark.name === "failed" ? INK : "#ffffff" };
      const border = mark.name === "none" ? "1px solid #30363d" : "";
      return entry(markWord(mark), { ...look, border }, GLYPHS[mark.name]);
    }),
    entry("unsaved", { background: `linear-gradient(135deg, ${UNSAVED_COLOR} 35%, ${empty} 35%)` }),
    ...[...RADII].reverse().map(({ label, color, line }) => entry(label, { border: `1px ${line} ${color}` })),
    entry("unload radii that cover it", { color: "#ffffff" }, "2"),
    ...more,
  );
}

function entry(label: string, look: Partial<CSSStyleDeclaration>, glyph = ""): HTMLElement {
  const box = { width: "12px", height: "12px", lineHeight: "12px", textAlign: "center", flex: "none" };
  const swatch = element("span", { ...box, boxSizing: "border-box", ...look }, glyph);
  return element("span", { display: "flex", alignItems: "center", gap: "5px" }, swatch, label);
}
