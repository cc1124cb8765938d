// The strips at the top of every page: the loss of the service, and the alerts that fire.

import { get, list } from "../data/http.js";
import { useLoad } from "../data/load.js";
import { byUrgency, limitOf, MEASURES, ownerPath, placeOf } from "../logic/alerts.js";
import { statusOf } from "../logic/errors.js";
import { joined, OVERLOADED, sentence } from "../logic/words.js";
import { html } from "../ui/html.js";

/** @import { Rule, ServiceEvent } from "../types.js" */
/** @import { Options } from "../data/http.js" */
/** @typedef {{ id: string | number, path: string, head: string, now: string, severity?: string }} Strip */

const MOST = 3;

/**
 * `error` is why the console could not start, if it could not.
 * @param {{ active: boolean, error: Error | null }} props
 */
export function Banners({ active, error }) {
  const strips = useLoad(active ? "strips" : null, { everyMs: 1500, load: loadStrips });
  const loss = error ?? strips.error;
  const cause = loss && statusOf(loss) ? ` ${sentence(loss.message)}` : "";
  // A screen reader speaks an alert once, and not each change of its figure.
  const rows = strips.value?.map(
    ({ id, path, head, now, severity }) =>
      html`<a key=${id} href="#/${path}" data-severity=${severity}><b>${head}</b> <span aria-live="off">${now}</span></a>`,
  );
  return html`
    <div id="lost" role="alert">
      ${loss && html`<p><b>The console has lost the service.</b>${cause} No figure is live until it is back.</p>`}
    </div>
    <div id="alerts" role="status">${rows}</div>
  `;
}

/** @param {Options} options */
async function loadStrips(options) {
  /** @type {ServiceEvent[]} */
  const firing = await list("alerts", options);
  // On an overloaded machine every camera has that alert, and it must not crowd out the others.
  const overloads = firing.filter((event) => event.measure === "status" && event.alert === "overloaded");
  const others = firing.filter((event) => !overloads.includes(event));
  const single = (overloads.length === 1 ? [...overloads, ...others] : others).toSorted(byUrgency);
  const strips = await Promise.all(single.slice(-MOST).map((event) => stripOf(event, options)));
  if (overloads.length > 1) {
    strips.push({
      id: "overloads",
      path: "",
      head: `${overloads.length} cameras are overloaded.`,
      now: OVERLOADED,
      severity: "warning",
    });
  }
  if (single.length > MOST) {
    strips.push({ id: "more", path: "events", head: `${single.length - MOST} more`, now: "in Events" });
  }
  return strips;
}

/** @type {(event: ServiceEvent, options: Options) => Promise<Strip>} */
async function stripOf(event, options) {
  // A camera may be blind or just deleted. That is no loss of the service.
  /** @param {string} of */
  const ask = (of) => get(of, options).catch((error) => (error.status ? null : Promise.reject(error)));
  const [id, path] = [event.id, ownerPath(event)];
  const owner = await ask(path);
  if (event.measure === "status") {
    const cause = event.alert === "overloaded" ? OVERLOADED : (owner?.error ?? event.error);
    return {
      id,
      path,
      head: `${placeOf(event, owner)} is ${event.alert}.`,
      now: cause ? sentence(cause) : "",
      severity: event.severity,
    };
  }
  /** @type {Omit<Rule, "id">} */
  const rule = owner?.alerts.find((/** @type {Rule} */ each) => each.id === event.alert) ?? event;
  const result = rule.zone || rule.line ? await ask(`${path}/heads`) : null;
  const figures = rule.line ? result?.lines[rule.line]?.flow : rule.zone ? result?.zones[rule.zone] : owner;
  const { key, worded } = MEASURES[rule.measure];
  const value = figures?.[rule.direction ?? key] ?? null;
  const head = `${joined([rule.name, placeOf({ ...event, zone: rule.zone }, owner)])}:`;
  const now = `${value === null ? "no figure" : worded(value)} now. It fires ${limitOf(rule.measure, rule)}.`;
  const handled = event.acknowledged && `Acknowledged by ${event.acknowledged.by}.`;
  return { id, path, head, now: joined([now, handled], " "), severity: rule.severity };
}
