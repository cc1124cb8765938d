// The filters and the pages of a list that the service gives newest first.

import { useState } from "preact/hooks";
import { Button } from "./basics.js";
import { html } from "./html.js";

/** @import { Values } from "../types.js" */

/** `filter` gives the props of a filter's field, and `pager` the buttons for a loaded page that has `previous`. */
export function usePaging() {
  const [filters, setFilters] = useState(/** @type {Values} */ ({}));
  // For each page that was turned, the id before which it begins.
  const [turned, setTurned] = useState(/** @type {number[]} */ ([]));
  /** @param {string} name */
  const filter = (name) => ({
    value: filters[name],
    /** @param {string | null} value */
    onChange(value) {
      setFilters({ ...filters, [name]: value });
      setTurned([]);
    },
  });

  /** @param {import("../data/load.js").Loaded<Values>} page */
  function pager(page) {
    if (!turned.length && !page.last?.previous) return null;
    const older = page.value?.previous;
    // A button that is disabled would lose the keyboard's focus.
    return html`
      <div class="row tools">
        <${Button} aria-disabled=${!turned.length} onClick=${() => setTurned(turned.slice(0, -1))}>Newer<//>
        <span class="quiet" role="status">Page ${turned.length + 1}</span>
        <${Button} aria-disabled=${!older} onClick=${() => older && setTurned([...turned, older])}>Older<//>
      </div>
    `;
  }
  return { filters, filter, before: turned.at(-1), pager };
}
