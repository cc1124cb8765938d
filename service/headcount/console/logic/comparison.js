// A taught model against the old one: the rows of the table, and a verdict that is made from those very rows.

import { counted, listed } from "./words.js";

/** @import { Taught } from "../types.js" */
/** @typedef {{ label: string, old: string, now: string, change: number }} Row a `change` over 0 is for the worse */

/** @type {(label: string, old: number, now: number, digits?: number) => Row} */
function row(label, old, now, digits = 0) {
  const [before, after] = [old.toFixed(digits), now.toFixed(digits)];
  return { label, old: before, now: after, change: Math.sign(Number(after) - Number(before)) };
}

/** @param {Taught} taught */
export function comparisonOf({ old, new: now, apart_frames, audit, dark }) {
  const onFrames = {
    title: `On ${counted(apart_frames, "frame")} kept apart, with ${counted(old.right + old.missed, "head")}`,
    rows: [
      row("Mean error of the count", old.mae, now.mae, 3),
      row("Missed heads", old.missed, now.missed),
      row("False heads", old.false, now.false),
    ],
  };
  const inTheDark = dark && {
    title: "On darkened copies of those by day",
    rows: [
      row("Missed heads in the dark", dark.old.missed, dark.new.missed),
      row("False heads in the dark", dark.old.false, dark.new.false),
    ],
  };
  const groups = inTheDark ? [onFrames, inTheDark] : [onFrames];
  if (!audit) return groups;
  const onAudit = {
    title: `On the audit, with ${counted(audit.old.right + audit.old.missed, "crossing")}`,
    rows: [
      row("Missed crossings", audit.old.missed, audit.new.missed),
      row("False crossings", audit.old.false, audit.new.false),
    ],
  };
  return [...groups, onAudit];
}

/**
 * `kind` is the class that colours it.
 * @param {Row[]} rows
 */
export function verdictOf(rows) {
  const [better, worse] = [-1, 1].map((change) =>
    listed(rows.filter((each) => each.change === change).map(({ label }) => label.toLowerCase())),
  );
  const advice = "Check more frames, and fine-tune again.";
  if (better && worse) return { kind: "warning", text: `The new model is better in ${better}, but worse in ${worse}.` };
  if (worse) return { kind: "warning", text: `The new model is worse in ${worse}, and better in nothing. ${advice}` };
  if (better) return { kind: "good", text: `The new model is better in ${better}, and worse in nothing.` };
  return { kind: "quiet", text: "The two models do equally well here." };
}
