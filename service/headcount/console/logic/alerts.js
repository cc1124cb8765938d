// Alert rules and events, in words.

import { BROWSER_TIMEZONE, timeName, weekdayName } from "./calendar.js";
import { byTitle, duration, joined, listed, people, sentence, titleIn } from "./words.js";

/** @import { Area, Camera, Measure, Named, Rule, ServiceEvent } from "../types.js" */

/**
 * `key` is the figure's name in a zone's result and in an area.
 * @type {Record<Measure, { label: string, key: string, worded: (value: number) => string }>}
 */
export const MEASURES = {
  count: { label: "People", key: "count", worded: (value) => `${value} ${people(value)}` },
  density: { label: "People a m²", key: "density", worded: (value) => `${value} people a m²` },
  dwell: { label: "Longest stay, s", key: "dwell_s", worded: (value) => `a stay of ${duration(value)}` },
  wait: { label: "Expected wait, s", key: "wait_s", worded: (value) => `a wait of ${duration(value)}` },
  flow: { label: "People a minute over a line", key: "flow", worded: (value) => `${value} ${people(value)} a minute` },
};

/** From the mildest to the gravest. */
export const SEVERITIES = { info: "Info", warning: "Warning", critical: "Critical" };

/** @type {(alert: ServiceEvent) => number} */
const urgency = ({ severity = "warning", acknowledged }) =>
  2 * Object.keys(SEVERITIES).indexOf(severity) + (acknowledged ? 0 : 1);

/**
 * Sorts the most urgent alert last.
 * @type {(one: ServiceEvent, other: ServiceEvent) => number}
 */
export const byUrgency = (one, other) => urgency(one) - urgency(other);

/** @type {(measure: Measure, limits: Pick<Rule, "above" | "below">) => string} */
export const limitOf = (measure, { above, below }) =>
  `${below ? "under" : "over"} ${MEASURES[measure].worded(below ?? above ?? 0)}`;

/**
 * @param {Rule} rule
 * @param {Named[]} zones
 * @param {Named[]} lines
 */
export function describeRule(rule, zones, lines = []) {
  const { zone, line, direction, hours, weekdays, timezone } = rule;
  const times = joined(
    [
      rule.when && `while ${rule.when}`,
      hours && `from ${hours.split("-").map(timeName).join(" to ")}`,
      weekdays && `on ${listed(weekdays.map(weekdayName))}`,
    ],
    " ",
  );
  const where = line ? ` going ${direction} at ${titleIn(lines, line)}` : zone ? ` in ${titleIn(zones, zone)}` : "";
  const when = times && `, ${times}${timezone && timezone !== BROWSER_TIMEZONE ? ` (${timezone})` : ""}`;
  return sentence(`${limitOf(rule.measure, rule)}${where} for ${duration(rule.for_s)}${when}`);
}

/**
 * The zones that a rule can name. An area's rules name none.
 * @type {(owner: Camera | Area | null | undefined) => Named[]}
 */
export const zonesOf = (owner) => (owner && "lines" in owner ? owner.zones : []);
/** @type {(owner: Camera | Area | null | undefined) => Named[]} */
export const linesOf = (owner) => (owner && "lines" in owner ? owner.lines : []);

/**
 * The names of an event's camera or area, and of its zone or line.
 * @param {Pick<ServiceEvent, "camera" | "area" | "zone" | "line" | "direction">} event
 * @param {Camera | Area | null | undefined} owner
 */
export function placeOf({ camera, area, zone, line, direction }, owner) {
  const name = titleIn(owner ? [owner] : [], camera ?? area ?? "");
  if (line) return `${name}, going ${direction} at ${titleIn(linesOf(owner), line)}`;
  return zone ? `${name}, ${titleIn(zonesOf(owner), zone)}` : name;
}

/**
 * The path of an event's camera or area, which is the same in the API and in the console.
 * @param {ServiceEvent} event
 */
export const ownerPath = (event) => (event.camera ? `cameras/${event.camera}` : `areas/${event.area}`);

/**
 * Every camera and area, by its path.
 * @type {(all: { cameras: Camera[], areas: Area[] }) => Map<string, Camera | Area>}
 */
export const ownersOf = ({ cameras, areas }) =>
  new Map(
    Object.entries({ cameras, areas }).flatMap(([kind, items]) =>
      byTitle(/** @type {(Camera | Area)[]} */ (items)).map((item) => [`${kind}/${item.id}`, item]),
    ),
  );

/**
 * What follows the name of the place in an event's sentence.
 * @param {ServiceEvent} event
 */
export function describeEvent(event) {
  const { type, measure, value } = event;
  const cause = event.error ? sentence(event.error) : "";
  if (type === "status") return `is ${event.status}. ${cause}`;
  if (type !== "alert") return event.text ? sentence(event.text) : cause;
  if (measure === "status") return `${event.state === "firing" ? "is" : "is no longer"} ${event.alert}. ${cause}`;
  if (!measure || !MEASURES[measure]) return "";
  const ended = value === null ? "is outside the hours of this rule" : "no longer has this rule";
  const what = typeof value === "number" ? `had ${MEASURES[measure].worded(value)}` : ended;
  return `${what} (${joined([event.name, limitOf(measure, event)], ": ")}).`;
}
