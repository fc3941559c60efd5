/** The components carry their own style, so that a front end needs no style sheet. */
export const PANEL_STYLE = {
  font: '13px/1.55 ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace',
  color: "#e6edf3",
  background: "rgba(13, 17, 23, 0.86)",
  borderRadius: "6px",
  padding: "8px 10px",
} as const;

export const MUTED = "#9198a1";
export const RED = "#f85149";

/** Makes an element. Strings become text nodes, so no text is ever read as markup. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  style: Partial<CSSStyleDeclaration> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const node = document.createElement(tag);
  Object.assign(node.style, style);
  node.append(...children);
  return node;
}

/** Leaves unchanged text alone, so that a selection in it survives updates. */
export function setText(node: Node, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

/** Gives a canvas one pixel for each of the screen's, and returns a context that counts in CSS pixels. */
export function fitCanvas(canvas: HTMLCanvasElement): CanvasRenderingContext2D | null {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
  const context = canvas.getContext("2d");
  context?.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  return context;
}
