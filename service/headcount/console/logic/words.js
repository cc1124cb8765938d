// Names, times, figures and the service's messages, worded for the reader.

/** @import { Named } from "../types.js" */

export const OVERLOADED = "The machine is overloaded and skips frames, so people may be missed.";

/** @type {Record<string, string>} */
const SETTING_LABELS = {
  url: "Address",
  transport: "Transport",
  tls_verify: "Check its certificate",
  above: "Over",
  below: "Or under",
  for_s: "For seconds",
  hours: "Hours",
  fps: "Frames a second",
  max_side: "Longest side",
  rotate: "Turn the picture",
  aspect: "Aspect ratio",
  model: "Model",
  threshold: "Threshold",
  economy: "Economy",
  carry: "Follow heads that were missed",
  reid: "Tell people apart by their looks",
  counter: "Count by",
  camera_height_m: "Camera's height",
  date_order: "Date order",
  decimal: "Decimal mark",
  time_column: "Time column",
  transactions_column: "Transactions column",
};
const SHAPE_SETTINGS = ["lines", "zones", "masks", "crop", "floor"];

/** @param {Named} item */
export const title = (item) => item.name || item.id;

/** @type {<T extends Named>(items: T[]) => T[]} */
export const byTitle = (items) =>
  items.toSorted((one, other) => title(one).localeCompare(title(other), undefined, { numeric: true }));

/**
 * The title of the item with this id, or the id of one that is gone.
 * @type {(items: Named[] | undefined, id: string) => string}
 */
export const titleIn = (items, id) => title(items?.find((each) => each.id === id) ?? { id });

/** @param {string[]} items */
export const listed = (items) => new Intl.ListFormat("en").format(items);

/** @param {string} text */
export const quoted = (text) => `“${text}”`;

/**
 * Joins the parts that are there.
 * @type {(parts: unknown[], between?: string) => string}
 */
export const joined = (parts, between = " · ") => parts.filter(Boolean).join(between);

/** @param {number | null | undefined} count */
export const people = (count) => (count === 1 ? "person" : "people");

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number | null} share */
export const percent = (share) => (share === null ? "–" : `${Math.round(100 * share)}%`);

/** @param {string | number} time */
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.round(seconds);
  if (whole < 90) return `${whole}\u00a0s`;
  const [minutes, rest] = [Math.floor(whole / 60), whole % 60];
  if (minutes < 90) return rest ? `${minutes} min ${rest} s` : `${minutes} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/**
 * A time within a recording, as m:ss.
 * @param {number} seconds
 */
export function clock(seconds, decimals = 0) {
  const rest = Math.floor((seconds % 60) * 10 ** decimals + 1e-6) / 10 ** decimals;
  return `${Math.floor(seconds / 60)}:${rest.toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0")}`;
}

/**
 * A setting as the console calls it, for use within a sentence.
 * @param {string} name
 */
export const settingName = (name) =>
  SHAPE_SETTINGS.includes(name) ? `the ${name}` : quoted(SETTING_LABELS[name] ?? name);

/**
 * A sentence made of a message of the service, which marks the names of settings as code.
 * @param {string} message
 */
export function sentence(message) {
  const text = message
    .replace(/setting (`\w+`) to false/, "switching off $1")
    .replace(/`(\w+)`/g, (_, name) => quoted(SETTING_LABELS[name] ?? name))
    .replaceAll("`", "");
  return text.replace(/^./, (first) => first.toUpperCase()).replace(/(?<![.…])$/, ".");
}

/**
 * A message of the service, with the names of zones, lines and alerts in place of their ids.
 * @param {string} message
 * @param {import("../types.js").Values} owner the camera or area that has them
 */
export const withNames = (message, owner) =>
  message.replace(/\bthe (zone|line|alert) ([\w.-]*\w)/g, (words, noun, id) => {
    const name = owner[`${noun}s`]?.find((/** @type {Named} */ each) => each.id === id)?.name;
    return name ? `the ${noun} ${quoted(name)}` : words;
  });
