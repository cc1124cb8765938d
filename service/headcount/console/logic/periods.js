// Periods of history: which to ask for, how far to trust each, and what they add up to.

import { DAY_MS, HOUR_MS, MINUTE_MS } from "./calendar.js";
import { clamp, total } from "./lists.js";

/** @import { Doubt, FigureName, Period } from "../types.js" */
/** @typedef {[number, number]} Span the first and last moment, in milliseconds */

// History is written some seconds late, and a camera may take as long to reconnect.
const SLACK_S = 60;
const LOW_COVERAGE = 0.8;
const NARROWEST_MS = 5 * MINUTE_MS;
const WIDEST_MS = 3000 * DAY_MS;
// By default the service keeps minutes for this long.
const MINUTES_KEPT_MS = 35 * DAY_MS;

/** @param {Period} period */
export const isLow = (period) => period.observed_s > 0 && (period.coverage ?? 1) < LOW_COVERAGE;

/**
 * The seconds of a period for which results should be there by now, and are not. A moment's hiccup gives 0.
 * @type {(period: Period, nowMs: number) => number}
 */
export function outageS({ start, length_s, observed_s }, nowMs) {
  const missing = Math.min(length_s, (nowMs - Date.parse(start)) / 1000 - SLACK_S) - observed_s;
  return missing > Math.min(SLACK_S, length_s / 4) ? missing : 0;
}

/** @type {(periods: Period[], nowMs: number) => (Period & { doubt: Doubt })[]} */
export const withDoubts = (periods, nowMs) =>
  periods.map((period) => ({ ...period, doubt: isLow(period) ? "low" : outageS(period, nowMs) ? "gap" : null }));

/**
 * Whether a figure was measured throughout. An area has its doors' crossings from before it was made,
 * but not how many were inside then.
 * @type {(periods: Period[], key: FigureName) => boolean}
 */
export const isKnown = (periods, key) =>
  periods.some((each) => each[key] !== null) &&
  total(periods, (each) => (each[key] === null ? each.observed_s : 0)) <= SLACK_S;

/** @type {(span: Span, nowMs: number) => "minute" | "hour" | "day"} */
export function stepFor([from, to], nowMs) {
  if (to - from <= 4 * HOUR_MS && from > nowMs - MINUTES_KEPT_MS) return "minute";
  return to - from <= 10 * DAY_MS ? "hour" : "day";
}

/**
 * The nearest span that can be charted, and that does not reach into the future.
 * @type {(span: Span, nowMs: number) => Span}
 */
export function bounded([from, to], nowMs) {
  const width = clamp(to - from, NARROWEST_MS, WIDEST_MS);
  const last = Math.min((from + to + width) / 2, nowMs);
  return [last - width, last];
}

/**
 * A span made wider by a factor. One that ends now stays at the newest figures.
 * @type {(span: Span, factor: number, nowMs: number) => Span}
 */
export function scaled([from, to], factor, nowMs) {
  const fixed = to > nowMs - MINUTE_MS ? to : (from + to) / 2;
  return bounded([fixed - factor * (fixed - from), fixed + factor * (to - fixed)], nowMs);
}
