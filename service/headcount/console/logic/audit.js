// An audit's score in words, the merging of tallies, and what a trial gives to a camera.

import { InputError } from "./errors.js";
import { groupBy, same } from "./lists.js";
import { duration, percent } from "./words.js";

/** @import { AnalysisSettings, Mark, Score, Shape } from "../types.js" */

/** The settings that a trial's form offers, apart from the lines. */
export const TRIED = ["threshold", "max_side", "fps", "model", "economy", "carry", "reid"];

/** @param {Score} score */
export function describeScore({ right, false: invented, missed, f1, f1_interval, partial, scored_s }) {
  if (f1 === null) return "Nobody crossed and nobody was counted, so this proves nothing.";
  const [low, high] = f1_interval.map(percent);
  const part = partial
    ? `This is a partial audit, of the lines that were tallied in ${duration(scored_s)} of watching. `
    : "";
  return (
    `${part}${right} right, ${invented} false and ${missed} missed. ` +
    `Over a much longer time, the agreement would likely be from ${low} to ${high}.`
  );
}

/**
 * A tally with the changes that two windows made to `base`. The marks of `mine` come last, in their order.
 * @type {(base: Mark[], mine: Mark[], theirs: Mark[]) => Mark[]}
 */
export function mergedMarks(base, mine, theirs) {
  const [was, own, other] = [base, mine, theirs].map(identities);
  const added = [...other].filter(([key]) => !was.has(key) && !own.has(key));
  const kept = [...own].filter(([key]) => other.has(key) || !was.has(key));
  return [...added, ...kept].map(([, mark]) => mark);
}

/**
 * Marks by a key that is the same in every window. Two people may cross in one frame, so equal marks are numbered.
 * @param {Mark[]} marks
 */
function identities(marks) {
  /** @param {Mark} mark */
  const keyOf = ({ time, direction, line }) => `${time} ${direction} ${line}`;
  const equals = groupBy(marks, keyOf);
  return new Map(marks.map((mark) => [`${keyOf(mark)} ${equals.get(keyOf(mark))?.indexOf(mark)}`, mark]));
}

/** @param {Shape} shape */
const placeOf = ({ id, points, anchor }) => ({ id, points, anchor });

/**
 * The changes that give a camera what a trial changed.
 * @param {AnalysisSettings} camera
 * @param {AnalysisSettings} recorded
 * @param {Partial<AnalysisSettings>} changes
 */
export function trialChanges(camera, recorded, { lines = [], ...others }) {
  if (camera.rotate !== recorded.rotate) {
    throw new InputError({ "": "The camera's picture has been turned since this recording." });
  }
  const moved = lines.map(placeOf).filter((line) => !recorded.lines.some((each) => same(placeOf(each), line)));
  if (!moved.every(({ id }) => camera.lines.some((each) => each.id === id))) {
    throw new InputError({ "": "The camera no longer has that line." });
  }
  return { ...others, lines: camera.lines.map((line) => ({ ...line, ...moved.find(({ id }) => id === line.id) })) };
}
