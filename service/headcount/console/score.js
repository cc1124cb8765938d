// Puts an audit's figures into words and a table.

import { h } from "./dom.js";
import { quoted, settingName } from "./words.js";

export const percent = (share) => (share === null ? null : `${Math.round(100 * share)}%`);

/** A time within a recording, as m:ss. */
export function clock(seconds, decimals = 0) {
  const [minutes, rest] = [Math.floor(seconds / 60), Math.floor((seconds % 60) * 10 ** decimals + 1e-6) / 10 ** decimals];
  return `${minutes}:${rest.toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0")}`;
}

const SHAPES = { lines: "the lines", masks: "the masks", crop: "the crop" };

export const settingNames = (names) => names.map((name) => SHAPES[name] ?? quoted(settingName(name)));

export function tallyWords({ right, missed, f1, f1_interval: [low, high], ...score }) {
  if (f1 === null) return "Nobody crossed and nobody was counted, so this proves nothing.";
  return `${right} right, ${score.false} false and ${missed} missed. Over a much longer time, the agreement would likely be from ${percent(low)} to ${percent(high)}.`;
}

const signed = (error) => (error > 0 ? `+${error}` : String(error).replace("-", "−"));
const total = (way) => (score) => `${score[way].counted} of ${score[way].tallied} (${signed(score[way].error)})`;
const ROWS = {
  "Agreement (F1)": ({ f1 }) => percent(f1) ?? "–",
  Right: (score) => score.right,
  False: (score) => score.false,
  Missed: (score) => score.missed,
  "In, against the tally": total("in"),
  "Out, against the tally": total("out"),
};

/** `columns` holds [heading, figures] pairs. */
export function scoreTable(columns) {
  const head = h("tr", h("td"), columns.map(([name]) => h("th", { scope: "col" }, name)));
  const rows = Object.entries(ROWS).map(([name, read]) => h("tr", h("th", { scope: "row" }, name), columns.map(([, score]) => h("td", read(score)))));
  return h(".scroll", h("table.scores", h("thead", head), h("tbody", rows)));
}
