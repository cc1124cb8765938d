// What a report can be about, and the days that a choice stands for.

import { daysAfter, daysBetween, WEEKDAYS, weekdayOf } from "./calendar.js";
import { same } from "./lists.js";
import { byTitle, title } from "./words.js";

/** @import { Area, Camera, Values } from "../types.js" */
/** @typedef {keyof typeof SHOWN} Shown */
/**
 * `of` is its path, and `keys` are the figures that make sense for it, the most useful first.
 * @typedef {{ of: string, name: string, keys: Shown[], timezone?: string | null, area?: Area }} Subject
 */

const MOST_DAYS = 800;
export const SHOWN = {
  in: "People in",
  out: "People out",
  mean: "People present",
  conversion: "Conversion",
  sales_per_visitor: "Sales per visitor",
};
/** What `of` is for the ranking. */
export const ALL_AREAS = "areas";

/** @typedef {[string, string]} Days the first and the last */

/** @type {(day: string, months: number) => string} */
const monthAfter = (day, months) =>
  new Date(Date.UTC(Number(day.slice(0, 4)), Number(day.slice(5, 7)) - 1 + months)).toISOString().slice(0, 10);

/**
 * Each gives the one that a day lies in.
 * @type {Record<string, (day: string) => Days>}
 */
export const STEPS = {
  Day: (day) => [day, day],
  Week(day) {
    const monday = daysAfter(day, -WEEKDAYS.indexOf(weekdayOf(day)));
    return [monday, daysAfter(monday, 6)];
  },
  Month: (day) => [monthAfter(day, 0), daysAfter(monthAfter(day, 1), -1)],
};

/** @type {Record<string, (today: string) => Days>} */
export const PERIODS = {
  Today: STEPS.Day,
  Yesterday: (today) => STEPS.Day(daysAfter(today, -1)),
  "This week": STEPS.Week,
  "Last week": (today) => STEPS.Week(daysAfter(today, -7)),
  "Last 7 days": (today) => [daysAfter(today, -6), today],
  "Last 28 days": (today) => [daysAfter(today, -27), today],
  "This month": STEPS.Month,
  "Last month": (today) => STEPS.Month(monthAfter(today, -1)),
};

/**
 * The days that come before these, or after them. A whole month leads to a whole month.
 * @type {(days: Days, way: 1 | -1) => Days}
 */
export function stepped([from, to], way) {
  if (same(STEPS.Month(from), [from, to])) return STEPS.Month(monthAfter(from, way));
  const shift = way * (daysBetween(from, to) + 1);
  return [daysAfter(from, shift), daysAfter(to, shift)];
}

/** @type {(areas: Area[], cameras: Camera[]) => Subject[]} */
export function subjectsOf(areas, cameras) {
  /** @type {(crossed: unknown[]) => Shown[]} */
  const keysFor = (crossed) => (crossed.length ? ["in", "out", "mean"] : ["mean"]);
  /** @type {(camera: Camera, kind: "line" | "zone", keys: Shown[]) => Subject[]} */
  const shapesOf = (camera, kind, keys) =>
    camera[`${kind}s`].map((shape) => ({
      of: `cameras/${camera.id}/${kind}/${shape.id}`,
      name: `${title(camera)}: ${title(shape)}`,
      keys,
    }));
  /** @type {Subject} */
  const ranking = { of: ALL_AREAS, name: "All areas, ranked", keys: /** @type {Shown[]} */ (Object.keys(SHOWN)) };
  return [
    ...byTitle(areas).map((area) => ({
      of: `areas/${area.id}`,
      name: title(area),
      keys: keysFor(area.doors),
      timezone: area.timezone,
      area,
    })),
    ...(areas.length > 1 ? [ranking] : []),
    ...byTitle(cameras).flatMap((camera) => [
      { of: `cameras/${camera.id}`, name: title(camera), keys: keysFor(camera.lines) },
      ...shapesOf(camera, "line", ["in", "out"]),
      ...shapesOf(camera, "zone", ["mean", "in"]),
    ]),
  ];
}

/**
 * What is wrong with a choice, by field. It may come from an address that someone typed.
 * @param {Values} choice
 */
export function problemsIn({ from, to }) {
  /** @type {Record<string, string>} */
  const problems = {};
  for (const [name, day] of Object.entries({ from, to })) {
    const isDay = /^\d{4}-\d\d-\d\d$/.test(day) && Date.parse(day) && daysAfter(day, 0) === day;
    if (!(isDay && day >= "2000-01-08" && day <= "2199-01-01")) problems[name] = "Choose a day from 2000 to 2198.";
  }
  const days = problems.from || problems.to ? 0 : daysBetween(from, to);
  if (days < 0) problems.to = "Choose a day that is not before “From”.";
  if (days >= MOST_DAYS) problems.to = `A report spans at most ${MOST_DAYS} days.`;
  return problems;
}
