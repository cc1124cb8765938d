// How names, times and causes are put to the reader.

import { weekdayName } from "./calendar.js";

export const OVERLOADED = "The machine is overloaded and skips frames, so people may be missed.";
export const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const title = (item) => item.name || item.id;

export const byTitle = (items) => items.toSorted((one, other) => title(one).localeCompare(title(other), undefined, { numeric: true }));

/** Gives the name of the item with this id, or the id of one that is gone. */
export const titleIn = (items, id) => title(items?.find((each) => each.id === id) ?? { id });

export const listed = (items) => new Intl.ListFormat("en").format(items);

export const weekdaysName = (weekdays) => listed(weekdays.map(weekdayName));

export const quoted = (text) => `“${text}”`;

export const people = (count) => (count === 1 ? "person" : "people");

export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function duration(seconds) {
  const whole = Math.round(seconds);
  if (whole < 90) return `${whole}\u00a0s`;
  const [minutes, rest] = [Math.floor(whole / 60), whole % 60];
  if (minutes < 90) return rest ? `${minutes} min ${rest} s` : `${minutes} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/** Makes a sentence of a message of the service, which marks the names of settings as code. */
export function sentence(message) {
  const text = message.replace(/`(\w+)`/g, (_, name) => quoted(settingName(name))).replaceAll("`", "");
  return text.replace(/^./, (first) => first.toUpperCase()).replace(/(?<![.…])$/, ".");
}

const SETTINGS = {
  transport: "Transport", tls_verify: "Check its certificate", above: "Over", below: "Or under",
  fps: "Frames a second", max_side: "Longest side", rotate: "Turn the picture", aspect: "Aspect ratio", model: "Model",
  threshold: "Threshold", economy: "Economy", carry: "Follow heads that were missed", reid: "Tell people apart by their looks",
};

export const settingName = (name) => SETTINGS[name] ?? name;
