// The arithmetic of a report: which rows of history count, and what they add up to.

import { daysAfter, weekdayOf } from "./calendar.js";
import { groupBy, total } from "./lists.js";
import { isKnown, isLow, SLACK_S } from "./periods.js";

/** @import { Doubt, FigureName, Period } from "../types.js" */
/** @typedef {{ from: string, to: string, opens: string | null, closes: string | null, weekdays: string[] }} Opening */
/** @typedef {ReturnType<typeof openRows>[number]} Row */
/** @typedef {ReturnType<typeof summed>} Sums */
/** @typedef {Row & Sums} Group */

/**
 * The periods that lie in the opening hours of these days, and have begun.
 * Where those hours go past midnight, the night belongs to the `day` on which it began.
 * @param {Period[]} periods
 * @param {Opening} opening
 * @param {number} nowMs
 */
export function openRows(periods, { from, to, opens, closes, weekdays }, nowMs) {
  const [first, end] = [opens ?? "00:00", closes && closes !== "00:00" ? closes : "24:00"];
  const overnight = end <= first;
  /** @param {string} time */
  const isOpen = (time) => (overnight ? time >= first || time < end : time >= first && time < end);
  return periods
    .map((period) => {
      const [date, time] = [period.start.slice(0, 10), period.start.slice(11, 16)];
      const due_s = Math.min(period.length_s, (nowMs - Date.parse(period.start)) / 1000);
      const day = overnight && time < first ? daysAfter(date, -1) : date;
      return { period, date, time, day, hour: `${time.slice(0, 2)}:00`, due_s, running: due_s < period.length_s };
    })
    .filter(({ day, time, due_s }) => due_s > 0 && day >= from && day <= to && isOpen(time))
    .filter(({ day }) => weekdays.includes(weekdayOf(day)));
}

/**
 * Figures are null if they are not known.
 * @param {Row[]} rows
 */
export function summed(rows) {
  const seen = rows.map(({ period }) => period).filter((period) => period.observed_s > 0);
  /** @param {Period[]} periods */
  const observedS = (periods) => total(periods, (period) => period.observed_s);
  /** @param {FigureName} key */
  const sum = (key) => (isKnown(seen, key) ? total(seen, (period) => period[key] ?? 0) : null);
  /** @param {FigureName} key */
  function mean(key) {
    const weighted = total(seen, (period) => (period[key] ?? 0) * period.observed_s);
    return isKnown(seen, key) ? weighted / observedS(seen.filter((period) => period[key] !== null)) : null;
  }
  const gaps = rows.map(({ period, due_s }) => due_s - period.observed_s);
  const gap_s = total(gaps, (seconds) => (seconds > SLACK_S ? seconds : 0));
  const low_s = observedS(seen.filter(isLow));
  return {
    in: sum("in"),
    out: sum("out"),
    mean: mean("mean"),
    coverage: mean("coverage"),
    peak: isKnown(seen, "peak") ? seen.reduce((most, period) => Math.max(most, period.peak ?? 0), 0) : null,
    observed_s: observedS(seen),
    gap_s,
    low_s,
    doubt: /** @type {Doubt} */ (low_s ? "low" : gap_s ? "gap" : null),
    running: rows.some((row) => row.running),
  };
}

/** @type {(rows: Row[], keyOf: (row: Row) => string) => Group[]} */
const grouped = (rows, keyOf) => [...groupBy(rows, keyOf).values()].map((group) => ({ ...group[0], ...summed(group) }));

/** @param {Row[]} rows */
export const byDay = (rows) => grouped(rows, ({ day }) => day);

/** @param {Row[]} rows */
export const byHour = (rows) => grouped(rows, ({ date, hour }) => `${date} ${hour}`);

/**
 * Gives null if nobody was counted.
 * @type {(groups: Group[], key: FigureName) => Group | null}
 */
export const busiest = (groups, key) =>
  groups.reduce((best, each) => ((each[key] ?? 0) > (best?.[key] ?? 0) ? each : best), /** @type {?Group} */ (null));

/**
 * The mean over these groups. Doubtful and unfinished ones would pull it down, so they count only if there are no others.
 * @type {(groups: Group[], key: FigureName) => { value: number | null, doubt: Doubt }}
 */
export function typical(groups, key) {
  const seen = groups.filter((each) => each[key] !== null);
  const sound = seen.filter((each) => !each.doubt && !each.running);
  const taken = sound.length ? sound : seen;
  if (!taken.length) return { value: null, doubt: "gap" };
  const value = total(taken, (each) => each[key] ?? 0) / taken.length;
  return { value, doubt: sound.length ? null : (taken[0].doubt ?? "running") };
}

/**
 * The sums of a day and an earlier one over the same times of day: those that are over on both.
 * @param {Row[]} rows
 * @param {Row[]} earlierRows
 */
export function sideBySide(rows, earlierRows) {
  const until = rows.find((row) => row.running)?.time;
  const cut = earlierRows.findIndex(({ time }) => time === until);
  const before = summed(cut < 0 ? earlierRows : earlierRows.slice(0, cut));
  return { now: summed(rows.filter((row) => !row.running)), before, until };
}

/**
 * Each hour of a day beside the same hour a week before, as a chart takes them.
 * @param {Row[]} rows
 * @param {Row[]} earlierRows
 * @param {FigureName} key
 */
export function pairedHours(rows, earlierRows, key) {
  /** @type {(some: Row[], days: number) => Map<string, Group>} */
  const byStart = (some, days) =>
    new Map(byHour(some).map((each) => [`${daysAfter(each.date, days)}T${each.hour}`, each]));
  const [hours, earlierHours] = [byStart(rows, 0), byStart(earlierRows, 7)];
  return [...new Set([...hours.keys(), ...earlierHours.keys()])].sort().map((start) => {
    const [now, before] = [hours.get(start), earlierHours.get(start)];
    const doubt = now?.doubt ?? before?.doubt ?? null;
    return { start, length_s: 3600, value: now?.[key], earlier: before?.[key], coverage: now?.coverage, doubt };
  });
}
