/** Finds an element of the page's own HTML. */
export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

export function onClick(id: string, action: () => void): void {
  byId(id, HTMLButtonElement).addEventListener("click", action);
}

export function errorText(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Gives a table's body a row for each item, and pairs them. It keeps the rows that are there, so
 * that the focus and a selection survive an update.
 */
export function fitRows<T>(table: HTMLTableElement, items: readonly T[]): [HTMLTableRowElement, T][] {
  const body = table.tBodies[0] ?? table.createTBody();
  while (body.rows.length > items.length) body.deleteRow(-1);
  return items.map((item, i) => [body.rows[i] ?? body.insertRow(), item]);
}
