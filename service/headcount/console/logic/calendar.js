// Days as "2026-01-05" and times of day as "09:30". They are in no time zone, so they suit any.

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
export const BROWSER_TIMEZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {Intl.DateTimeFormatOptions} options */
const format = (options) => new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" });
const DAY = format({ weekday: "short", day: "numeric", month: "short" });
const DAYS = format({ dateStyle: "medium" });
const WEEKDAY = format({ weekday: "short" });
const TIME = format({ timeStyle: "short" });

/** @type {(day: string, days: number) => string} */
export const daysAfter = (day, days) => new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);

/** @type {(first: string, last: string) => number} */
export const daysBetween = (first, last) => (Date.parse(last) - Date.parse(first)) / DAY_MS;

/** @param {string} day */
export const weekdayOf = (day) => WEEKDAYS[(new Date(day).getUTCDay() + 6) % 7];

/**
 * The day on which a moment falls in a time zone.
 * @param {number} ms
 * @param {string} timeZone
 */
export function dayAt(ms, timeZone) {
  const date = new Intl.DateTimeFormat("en", { timeZone, year: "numeric", month: "2-digit", day: "2-digit" });
  const parts = date.formatToParts(ms);
  return ["year", "month", "day"].map((wanted) => parts.find(({ type }) => type === wanted)?.value).join("-");
}

/** @param {string} day */
export const dayName = (day) => DAY.format(new Date(day));

/** @type {(first: string, last: string) => string} */
export const daysName = (first, last) => DAYS.formatRange(new Date(first), new Date(last));

// 2024 began on a Monday.
/** @param {string} weekday */
export const weekdayName = (weekday) => WEEKDAY.format(Date.UTC(2024, 0, 1 + WEEKDAYS.indexOf(weekday)));

/** @param {string} time */
export const timeName = (time) => TIME.format(new Date(`2024-01-01T${time}Z`));
