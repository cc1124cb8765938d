// Days as "2026-01-05" and times of day as "09:30". They are in no time zone, so they suit any.

const DAY_MS = 86_400_000;
const format = (options) => new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" });
const [DAY, DAYS, WEEKDAY, TIME] = [{ weekday: "short", day: "numeric", month: "short" }, { dateStyle: "medium" }, { weekday: "short" }, { timeStyle: "short" }].map(format);

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

export const daysAfter = (day, days) => new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);

export const daysBetween = (first, last) => (Date.parse(last) - Date.parse(first)) / DAY_MS;

export const weekdayOf = (day) => WEEKDAYS[(new Date(day).getUTCDay() + 6) % 7];

export function todayIn(timeZone) {
  const parts = new Intl.DateTimeFormat("en", { timeZone, year: "numeric", month: "2-digit", day: "2-digit" }).formatToParts();
  return ["year", "month", "day"].map((wanted) => parts.find(({ type }) => type === wanted).value).join("-");
}

export const dayName = (day) => DAY.format(new Date(day));

export const daysName = (first, last) => DAYS.formatRange(new Date(first), new Date(last));

// 2024 began on a Monday.
export const weekdayName = (weekday) => WEEKDAY.format(Date.UTC(2024, 0, 1 + WEEKDAYS.indexOf(weekday)));

export const timeName = (time) => TIME.format(new Date(`2024-01-01T${time}Z`));
