import type { Navigation } from "./navigation.js";
import { queryOf } from "./view.js";

/** Browsers refuse a page that rewrites its address many times a second, as a drag would. */
const WRITE_MS = 350;

/**
 * Keeps the view after the address's "#", so that a reload or a link shows the same. Returns the
 * function to call when the view has changed.
 */
export function keepInAddress(navigation: Navigation): () => void {
  let timer: number | undefined;
  const write = () => {
    const query = queryOf(navigation.view);
    if (query === location.hash.slice(1)) {
      timer = undefined;
      return;
    }
    history.replaceState(null, "", query ? `#${query}` : location.pathname + location.search);
    timer = window.setTimeout(write, WRITE_MS);
  };
  addEventListener("hashchange", () => navigation.open(location.hash.slice(1)));
  return () => timer === undefined && write();
}
