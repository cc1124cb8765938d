// An area's opening hours: day by day for a form, and in words.

import { WEEKDAYS, weekdayName } from "./calendar.js";
import { joined } from "./words.js";

/** @typedef {Record<string, string>} OpeningHours such as {"mon-fri": "09:00-18:00"} */

/**
 * The text of each weekday, which is empty if it is closed. The service has checked the names of the days.
 * @param {OpeningHours | null} hours
 */
export function byWeekday(hours) {
  const week = WEEKDAYS.map(() => "");
  for (const [names, text] of Object.entries(hours ?? {})) {
    for (const range of names.toLowerCase().split(",")) {
      const [first, last = first] = (range.match(/mon|tue|wed|thu|fri|sat|sun/g) ?? []).map((day) =>
        WEEKDAYS.indexOf(day),
      );
      for (let later = 0; later <= (last - first + 7) % 7; later++) week[(first + later) % 7] = text;
    }
  }
  return week;
}

/**
 * Days that follow each other with the same hours become a range.
 * @param {string[]} week
 * @returns {OpeningHours | null}
 */
export function fromWeekdays(week) {
  const firsts = [...week.keys()].filter((day) => week[day] !== week[day - 1]);
  const ranges = firsts.map((first, n) => {
    const days = new Set([first, (firsts[n + 1] ?? 7) - 1]);
    return [[...days].map((day) => WEEKDAYS[day]).join("-"), week[first]];
  });
  return week.some(Boolean) ? Object.fromEntries(ranges.filter(([, text]) => text)) : null;
}

/** @param {OpeningHours | null} hours */
export const hoursInWords = (hours) =>
  joined(
    Object.entries(fromWeekdays(byWeekday(hours)) ?? {}).map(
      ([days, text]) =>
        `${days.split("-").map(weekdayName).join("–")} ${text.replaceAll("-00:00", "-24:00").replaceAll("-", "–")}`,
    ),
    "; ",
  );

/**
 * The hours that a browser has stored for its reports.
 * @param {{ opens?: string | null, closes?: string | null, weekdays?: string[] | null }} stored
 */
export function fromBrowser({ opens, closes, weekdays }) {
  if (!opens && !closes && !weekdays) return null;
  const text = opens === closes ? "00:00-00:00" : `${opens ?? "00:00"}-${closes ?? "00:00"}`;
  return fromWeekdays(WEEKDAYS.map((day) => ((weekdays ?? WEEKDAYS).includes(day) ? text : "")));
}
