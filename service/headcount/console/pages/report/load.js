// The history behind a report.

import { list, saveFile } from "../../data/http.js";
import { daysAfter } from "../../logic/calendar.js";
import { openRows } from "../../logic/report-sums.js";

/** @import { Options } from "../../data/http.js" */
/** @typedef {import("../../logic/report-sums.js").Opening & { of: string, timezone: string, today: string }} Wanted */
/** @typedef {Awaited<ReturnType<typeof loadReport>>} Report */

const DAYS_A_REQUEST = { quarter: 31, hour: 124 };

/**
 * @param {Wanted} wanted
 * @param {"quarter" | "hour"} step
 * @param {Options} options
 */
async function loadRows(wanted, step, options) {
  const [kind, id, shapeKind, shape] = wanted.of.split("/");
  // The day after is asked for too, since opening hours may go past midnight.
  const end = daysAfter(wanted.to, 2);
  const periods = [];
  for (let from = wanted.from; from < end; from = daysAfter(from, DAYS_A_REQUEST[step])) {
    const to = [daysAfter(from, DAYS_A_REQUEST[step]), end].sort()[0];
    const query = new URLSearchParams({
      step,
      from,
      to,
      timezone: wanted.timezone,
      ...(shape && { [shapeKind]: shape }),
    });
    periods.push(...(await list(`${kind}/${id}/history?${query}`, options)));
  }
  return openRows(periods, wanted, Date.now());
}

/**
 * The report's rows, and those of its last `day` and of the day a week before, by the quarter of an hour.
 * @param {Wanted} wanted
 * @param {Options} options
 */
export async function loadReport(wanted, options) {
  const step = [wanted.opens, wanted.closes].every((time) => !time || time.endsWith(":00")) ? "hour" : "quarter";
  const rows = await loadRows(wanted, step, options);
  const day = rows.at(-1)?.day ?? [wanted.to, wanted.today].sort()[0];
  const [lastDay, weekBefore] = await Promise.all(
    [day, daysAfter(day, -7)].map((one) => loadRows({ ...wanted, from: one, to: one }, "quarter", options)),
  );
  return { wanted, rows, day, lastDay, weekBefore };
}

/**
 * The rows hold only times and numbers, so nothing needs quotes, and a spreadsheet finds no formula.
 * @param {Report} report
 */
export function downloadRows({ wanted: { of, from, to }, rows }) {
  const lines = [Object.keys(rows[0]?.period ?? { start: null }), ...rows.map(({ period }) => Object.values(period))];
  const text = lines.map((cells) => `${cells.join(",")}\r\n`);
  saveFile(new Blob(text, { type: "text/csv" }), `${of.split("/").slice(1).join("-")}-${from}-${to}.csv`);
}
