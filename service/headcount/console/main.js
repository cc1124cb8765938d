// Shows the page that the address names, the alerts that fire, and the question for the token.

import { addPage } from "./add.js";
import { call, hasToken, keepToken, repeat } from "./api.js";
import { areasPage } from "./areas.js";
import { cameraPage } from "./camera.js";
import { field, fill, form, h } from "./dom.js";
import { eventsPage } from "./events.js";
import { overviewPage } from "./overview.js";

const PAGES = { add: addPage, areas: areasPage, cameras: cameraPage, events: eventsPage };
const main = document.querySelector("main");
const banner = document.querySelector("#alerts");
let showing = new AbortController();

async function show() {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const [, name, id] = location.hash.split("/");
  const root = h(".stack");
  fill(main, root);
  repeat(signal, 2000, showAlerts, (error) => signal.aborted || fill(banner, h("a", error.message)));
  try {
    await (Object.hasOwn(PAGES, name) ? PAGES[name] : overviewPage)(root, signal, id);
  } catch (error) {
    fill(root, h("p.problem", error.message));
  }
}

async function showAlerts() {
  const { items } = await call("alerts");
  const rows = items.slice(-4).map((alert) => {
    const href = alert.camera ? `#/cameras/${alert.camera}` : "#/areas";
    return h("a", { href }, alert.name ? `${alert.name}. ${alert.text}` : alert.text);
  });
  const more = items.length > 4 && h("a", { href: "#/events" }, `${items.length - 4} more alerts`);
  const next = fill(banner.cloneNode(), rows, more);
  // A screen reader speaks each change.
  if (!next.isEqualNode(banner)) fill(banner, [...next.childNodes]);
}

function askForToken() {
  if (showing.signal.aborted) return;
  showing.abort();
  fill(banner);
  const parts = [
    h("h1", "Sign in"),
    hasToken() && h("p.problem", "That token was refused."),
    field("Token", "token", { type: "password", required: true, autofocus: true }),
    h(".row", h("button.primary", "Sign in")),
  ];
  const signIn = ({ token }) => {
    keepToken(token.trim());
    show();
  };
  fill(main, h(".card.narrow", form(parts, signIn)));
}

addEventListener("hashchange", show);
addEventListener("locked", askForToken);
show();
