// Shows the page that the address names, and lets none be left with changes unless the user agrees.

import { addPage } from "./add.js";
import { areaPage } from "./area.js";
import { areasPage } from "./areas.js";
import { auditPage } from "./audit.js";
import { watchAlerts } from "./banner.js";
import { cameraPage } from "./camera.js";
import { fill, h, link, notice } from "./dom.js";
import { eventsPage } from "./events.js";
import { mayDiscard, unsaved } from "./form.js";
import { overviewPage } from "./overview.js";
import { referencePage } from "./reference.js";
import { reportsPage } from "./reports.js";
import { startSession } from "./session.js";
import { teachPage } from "./teach.js";
import { sentence } from "./words.js";

const PAGES = new Map(Object.entries({ add: addPage, areas: areasPage, reports: reportsPage, events: eventsPage, api: referencePage }));
const PAGES_OF_ONE = new Map(Object.entries({ cameras: cameraPage, audit: auditPage, areas: areaPage, teach: teachPage }));
const RETRY_MS = 2000;
const main = document.querySelector("main");
let showing = null;

async function show() {
  showing?.abort();
  const { signal } = (showing = new AbortController());
  const [path, query] = location.hash.split("?");
  const [, name, id, part] = path.split("/");
  for (const each of document.querySelectorAll("nav a")) {
    each.ariaCurrent = each.dataset.pages.split(" ").includes(name || "cameras") ? "page" : null;
  }
  const root = h(".stack");
  fill(main, root);
  try {
    if (id && PAGES_OF_ONE.has(name)) await PAGES_OF_ONE.get(name)(root, signal, id, part);
    else await (PAGES.get(name) ?? overviewPage)(root, signal, new URLSearchParams(query));
  } catch (error) {
    if (error.status === undefined) throw error;
    fill(root, notice("bad", sentence(error.message)), link("All cameras", "#/"));
    if (error.status !== 404) setTimeout(() => signal.aborted || show(), RETRY_MS);
  }
}

addEventListener("hashchange", async ({ oldURL }) => {
  if (!showing) return;
  if (await mayDiscard(main)) show();
  else history.pushState(null, "", oldURL);
});
addEventListener("beforeunload", (event) => unsaved(main) && event.preventDefault());

startSession(main, (signal) => {
  watchAlerts(signal);
  if (!unsaved(main)) show();
});
