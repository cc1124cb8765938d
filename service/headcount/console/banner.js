// The strips at the top of every page: the alerts that fire, and the loss of the service.

import { call, list, watch } from "./api.js";
import { h, keyed, link, refill } from "./dom.js";
import { MEASURES, limitOf, pageOf, placeOf } from "./measures.js";
import { OVERLOADED, sentence } from "./words.js";

const MOST = 3;
const [lost, strip] = ["#lost", "#alerts"].map((id) => document.querySelector(id));

export function showLoss(error) {
  const cause = error?.status ? ` ${sentence(error.message)}` : "";
  refill(lost, error && h("p", h("b", "The console has lost the service."), `${cause} No figure is live until it is back.`));
}

export function watchAlerts(signal) {
  const draw = keyed(strip, () => {
    // A screen reader speaks an alert once, and not each change of its figure.
    const [head, now] = [h("b"), h("span", { ariaLive: "off" })];
    const row = link([head, " ", now], "");
    return [row, (alert) => [(row.href = alert.href), refill(head, alert.head), refill(now, alert.now)]];
  });
  function show(rows, error) {
    showLoss(error);
    draw(rows ?? []);
  }
  signal.addEventListener("abort", () => show(null));
  watch(signal, 1500, load, show);
}

async function load(options) {
  const firing = await list("alerts", options);
  // On an overloaded machine every camera has that alert, and it must not crowd out the others.
  const overloads = firing.filter((event) => event.measure === "status" && event.alert === "overloaded");
  const others = firing.filter((event) => !overloads.includes(event));
  const alone = overloads.length === 1 ? [...overloads, ...others] : others;
  const rows = await Promise.all(alone.slice(-MOST).map((event) => describe(event, options)));
  if (overloads.length > 1) rows.push({ id: "overloads", href: "#/", head: `${overloads.length} cameras are overloaded.`, now: OVERLOADED });
  if (alone.length > MOST) rows.push({ id: "more", href: "#/events", head: `${alone.length - MOST} more`, now: "in Events" });
  return rows;
}

async function describe(event, options) {
  // A camera may be blind or just deleted. That is no loss of the service.
  const ask = (path) => call(path, options).catch((error) => (error.status ? undefined : Promise.reject(error)));
  const path = pageOf(event).slice(2);
  const owner = await ask(path);
  const row = { id: event.id, href: pageOf(event) };
  if (event.measure === "status") {
    const cause = event.alert === "overloaded" ? OVERLOADED : (owner?.error ?? event.error);
    return { ...row, head: `${placeOf(event, owner)} is ${event.alert}.`, now: cause && sentence(cause) };
  }
  const rule = owner?.alerts.find(({ id }) => id === event.alert) ?? event;
  const figures = rule.zone ? (await ask(`${path}/heads`))?.zones[rule.zone] : owner;
  const { key, worded } = MEASURES[rule.measure];
  const value = figures?.[key] ?? null;
  const head = [rule.name, placeOf({ ...event, zone: rule.zone }, owner)].filter(Boolean).join(" · ");
  return { ...row, head: `${head}:`, now: `${value === null ? "no figure" : worded(value)} now. It fires ${limitOf(rule)}.` };
}
