// The arithmetic of a report: which rows of history count, and what they add up to.

import { daysAfter, weekdayOf } from "./calendar.js";
import { isLow } from "./chart.js";

// History is written some seconds late, and a camera may take as long to reconnect.
const SLACK_S = 60;

const total = (items, valueOf) => items.reduce((sum, item) => sum + valueOf(item), 0);

/**
 * Gives the rows that lie in the opening hours of these days, and have begun.
 * Where those hours go past midnight, the night belongs to the day on which it began.
 */
export function openRows(items, { from, to, opens, closes, weekdays }, nowMs) {
  const overnight = opens && closes && closes <= opens;
  const isOpen = (time) => (overnight ? time >= opens || time < closes : time >= (opens ?? "") && time < (closes && closes !== "00:00" ? closes : "24:00"));
  return items
    .map((item) => {
      const [date, time] = [item.start.slice(0, 10), item.start.slice(11, 16)];
      const due_s = Math.min(item.length_s, (nowMs - Date.parse(item.start)) / 1000);
      const day = overnight && time < opens ? daysAfter(date, -1) : date;
      return { item, date, time, day, hour: `${time.slice(0, 2)}:00`, due_s, running: due_s < item.length_s };
    })
    .filter(({ day, time, due_s }) => due_s > 0 && day >= from && day <= to && isOpen(time) && weekdays.includes(weekdayOf(day)));
}

/** An area has its doors' crossings from before it was made, but not how many were inside then. */
export const isKnown = (items, key) => items.some((item) => item[key] !== null) && total(items, (item) => (item[key] === null ? item.observed_s : 0)) <= SLACK_S;

/** Figures are null if they are not known. `doubt` is "gap" or "low" if they may be too small. */
export function summed(rows) {
  const seen = rows.map(({ item }) => item).filter((item) => item.observed_s > 0);
  const observed_s = total(seen, (item) => item.observed_s);
  const known = (key, combine) => (isKnown(seen, key) ? combine(seen.filter((item) => item[key] !== null)) : null);
  const sum = (key) => known(key, (items) => total(items, (item) => item[key]));
  const mean = (key) => known(key, (items) => total(items, (item) => item[key] * item.observed_s) / total(items, (item) => item.observed_s));
  const gap_s = total(rows, ({ item, due_s }) => (due_s - item.observed_s > SLACK_S ? due_s - item.observed_s : 0));
  const low_s = total(seen.filter(isLow), (item) => item.observed_s);
  const peak = known("peak", (items) => items.reduce((most, item) => Math.max(most, item.peak), 0));
  const doubt = low_s ? "low" : gap_s ? "gap" : null;
  const running = rows.some((row) => row.running);
  return { in: sum("in"), out: sum("out"), mean: mean("mean"), coverage: mean("coverage"), peak, observed_s, gap_s, low_s, doubt, running };
}

const grouped = (rows, keyOf) => [...Map.groupBy(rows, keyOf).values()].map((group) => ({ ...group[0], ...summed(group) }));

export const byDay = (rows) => grouped(rows, ({ day }) => day);

export const byHour = (rows) => grouped(rows, ({ date, hour }) => `${date} ${hour}`);

/** Gives null if nobody was counted. */
export const busiest = (periods, key) => periods.reduce((best, each) => (each[key] > (best?.[key] ?? 0) ? each : best), null);

/** Gives the mean over these periods. Doubtful and unfinished ones would pull it down, so they count only if there are no others. */
export function typical(periods, key) {
  const seen = periods.filter((each) => each[key] !== null);
  const sound = seen.filter((each) => !each.doubt && !each.running);
  const taken = sound.length ? sound : seen;
  if (!taken.length) return { value: null, doubt: "gap" };
  return { value: total(taken, (each) => each[key]) / taken.length, doubt: sound.length ? null : (taken[0].doubt ?? "running") };
}

/** Sums a day and an earlier one over the same times of day: those that are over on both. */
export function sideBySide(rows, earlierRows) {
  const over = rows.filter((row) => !row.running);
  const running = rows.find((row) => row.running);
  const cut = running ? earlierRows.findIndex(({ time }) => time === running.time) : -1;
  return { now: summed(over), before: summed(cut < 0 ? earlierRows : earlierRows.slice(0, cut)), until: running?.time };
}
