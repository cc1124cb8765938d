// The alerts that fire, and recent alerts and changes of status, newest first.

import { list, watch } from "./api.js";
import { fill, h, heading, link, refill, status } from "./dom.js";
import { choice } from "./fields.js";
import { MEASURES, limitOf, pageOf, placeOf } from "./measures.js";
import { sentence } from "./words.js";

const KINDS = [[null, "Everything"], ["alert", "Alerts"], ["status", "Changes of status"]];

export function eventsPage(root, signal) {
  const [firing, recent, kind] = [h(".rows"), h(".rows"), choice("Show", null, KINDS)];
  fill(root, h("h1", "Events"), h("section.card", heading("Firing now"), firing), h("section.card", heading("Recent", h(".inline", kind)), recent));
  function load(options) {
    const query = kind.field.get() ? `&type=${kind.field.get()}` : "";
    return Promise.all(["alerts", `events?limit=200${query}`, "cameras", "areas"].map((path) => list(path, options)));
  }
  watch(signal, 2000, load, (lists) => {
    if (!lists) return refill(firing, h("p.quiet", "–"));
    const [alerts, events, cameras, areas] = lists;
    const ownerOf = (event) => (event.camera ? cameras : areas).find(({ id }) => id === (event.camera ?? event.area));
    const rows = (items, otherwise) => (items.length ? items.toReversed().map((event) => row(event, ownerOf(event))) : h("p.quiet", otherwise));
    refill(firing, rows(alerts, "No alert is firing."));
    refill(recent, rows(events, "Nothing has happened yet."));
  });
}

function row(event, owner) {
  const place = placeOf(event, owner);
  return h(
    ".event",
    h("time.quiet", { dateTime: event.time }, new Date(event.time).toLocaleString()),
    status(event.state ?? event.status ?? "other"),
    h("span", owner ? link(place, pageOf(event)) : (event.camera ?? event.area) && place, " ", detailOf(event)),
  );
}

function detailOf(event) {
  const cause = event.error ? sentence(event.error) : "";
  if (event.type === "status") return `is ${event.status}. ${cause}`;
  if (event.type !== "alert") return event.text ? sentence(event.text) : cause;
  if (event.measure === "status") return `${event.state === "firing" ? "is" : "is no longer"} ${event.alert}. ${cause}`;
  if (!MEASURES[event.measure]) return "";
  const ended = event.value === null ? "is outside the hours of this rule" : "no longer has this rule";
  const value = typeof event.value === "number" ? `had ${MEASURES[event.measure].worded(event.value)}` : ended;
  return `${value} (${[event.name, limitOf(event)].filter(Boolean).join(": ")}).`;
}
