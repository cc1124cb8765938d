// The part of the address after "#". No page is left with unsaved changes unless the user agrees.

import { Store } from "../data/store.js";
import { hasUnsaved, mayDiscard } from "../ui/dialog.js";

/** @param {number} visit counts the pages shown, so that each starts afresh */
function routeNow(visit) {
  const [path, query] = location.hash.split("?");
  const [, name = "", id = "", part] = path.split("/");
  return { visit, name, id, part, query: new URLSearchParams(query) };
}

export const route = new Store(routeNow(0));

const arrive = () => route.set(routeNow(route.value.visit + 1));

export function followAddress() {
  addEventListener("hashchange", async ({ oldURL }) => {
    if (await mayDiscard(document.body)) arrive();
    else history.pushState(null, "", oldURL);
  });
  addEventListener("beforeunload", (event) => hasUnsaved(document.body) && event.preventDefault());
}

/**
 * Goes to a page without asking, as after saving or deleting what the present one was about.
 * @param {string} path
 */
export function navigate(path) {
  history.pushState(null, "", `#/${path}`);
  arrive();
}
