// What a report can be about, and the days that a choice stands for.

import { daysAfter, daysBetween } from "./calendar.js";
import { byTitle, title } from "./words.js";

/** @import { Area, Camera, Values } from "../types.js" */
/** @typedef {"in" | "out" | "mean"} Shown */
/**
 * `of` is its path, and `keys` are the figures that make sense for it, the most useful first.
 * @typedef {{ of: string, name: string, keys: Shown[], timezone?: string | null }} Subject
 */

const MOST_DAYS = 800;
export const SHOWN = { in: "People in", out: "People out", mean: "People present" };

/** @param {string} day */
const firstOfMonth = (day) => `${day.slice(0, 8)}01`;

/**
 * Each gives its first and last day.
 * @type {Record<string, (today: string) => [string, string]>}
 */
export const PERIODS = {
  Today: (today) => [today, today],
  Yesterday: (today) => [daysAfter(today, -1), daysAfter(today, -1)],
  "Last 7 days": (today) => [daysAfter(today, -6), today],
  "Last 28 days": (today) => [daysAfter(today, -27), today],
  "This month": (today) => [firstOfMonth(today), today],
  "Last month": (today) => PERIODS["This month"](daysAfter(firstOfMonth(today), -1)),
};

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
  return [
    ...byTitle(areas).map((area) => ({
      of: `areas/${area.id}`,
      name: title(area),
      keys: keysFor(area.doors),
      timezone: area.timezone,
    })),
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
export function problemsIn({ from, to, opens, closes, weekdays }) {
  /** @type {Record<string, string>} */
  const problems = {};
  for (const [name, day] of Object.entries({ from, to })) {
    const isDay = /^\d{4}-\d\d-\d\d$/.test(day) && Date.parse(day) && daysAfter(day, 0) === day;
    if (!(isDay && day >= "2000-01-08" && day <= "2199-01-01")) problems[name] = "Choose a day from 2000 to 2198.";
  }
  const days = problems.from || problems.to ? 0 : daysBetween(from, to);
  if (days < 0) problems.to = "Choose a day that is not before “From”.";
  if (days >= MOST_DAYS) problems.to = `A report spans at most ${MOST_DAYS} days.`;
  for (const [name, time] of Object.entries({ opens, closes })) {
    if (time && !/^([01]\d|2[0-3]):(00|15|30|45)$/.test(time)) problems[name] = "Choose a whole quarter of an hour.";
  }
  if (weekdays?.length === 0) problems.weekdays = "Choose at least one day.";
  return problems;
}
