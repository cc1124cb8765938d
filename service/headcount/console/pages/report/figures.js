// How a report writes its figures, and marks those that are in doubt.

import { html } from "../../ui/html.js";

/** @import { Children, Doubt } from "../../types.js" */

export const DOUBTS = {
  gap: ["†", "It has gaps"],
  low: ["‡", "Low coverage"],
  new: ["§", "Counting began midway"],
  running: ["*", "Not over yet"],
};

/** @typedef {(value: number | null) => string} Writer */

/** @type {(options: Intl.NumberFormatOptions) => Writer} */
const writer = (options) => (value) => value?.toLocaleString(undefined, options) ?? "–";

/** @type {Writer} */
export const amount = (value) => writer({ maximumFractionDigits: (value ?? 0) < 10 ? 1 : 0 })(value);
export const money = writer({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const rate = writer({ style: "percent", minimumFractionDigits: 1 });
export const growth = writer({ style: "percent", signDisplay: "exceptZero" });

/** @type {(value: number | null, doubt: Doubt, write?: Writer) => Children} */
export const marked = (value, doubt, write = amount) => [
  write(value),
  value !== null && doubt && html`<sup title=${DOUBTS[doubt][1]}>${DOUBTS[doubt][0]}</sup>`,
];

/** @type {[import("../../types.js").SumName, string, Writer][]} */
export const COLUMNS = [
  ["in", "In", amount],
  ["out", "Out", amount],
  ["staff", "Staff", amount],
  ["mean", "Present", amount],
  ["peak", "Most", amount],
  ["transactions", "Transactions", amount],
  ["amount", "Sales", money],
  ["conversion", "Conversion", rate],
  ["sales_per_visitor", "Sales per visitor", money],
];
