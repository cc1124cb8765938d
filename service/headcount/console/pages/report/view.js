// A report: its headline figures, its charts, the grid of weekday by hour, and its days.

import { useMemo } from "preact/hooks";
import {
  BROWSER_TIMEZONE,
  dayAt,
  dayName,
  daysAfter,
  timeName,
  WEEKDAYS,
  weekdayName,
  weekdayOf,
} from "../../logic/calendar.js";
import { groupBy } from "../../logic/lists.js";
import { SHOWN } from "../../logic/report-choice.js";
import { busiest, byDay, byHour, pairedHours, sideBySide, summed, typical } from "../../logic/report-sums.js";
import { duration, joined } from "../../logic/words.js";
import { Card, Notice, Scroller } from "../../ui/basics.js";
import { BLUE, bars, TimeChart } from "../../ui/chart.js";
import { html } from "../../ui/html.js";

/** @import { Children, Doubt, FigureName, Values } from "../../types.js" */
/** @import { Shown } from "../../logic/report-choice.js" */
/** @import { Group, Sums } from "../../logic/report-sums.js" */
/** @import { Report } from "./load.js" */

const DOUBTS = { gap: ["†", "It has gaps"], low: ["‡", "Low coverage"], running: ["*", "Not over yet"] };
const COMPARED = [bars("earlier", "A week before", "#9aa6b5", -1), bars("value", "That day", BLUE, 1)];
const DAILY = [bars("value", "People", BLUE, 0)];

/** @param {number | null} value */
const amount = (value) => value?.toLocaleString(undefined, { maximumFractionDigits: value < 10 ? 1 : 0 }) ?? "–";

/** @type {(value: number | null, doubt: Doubt) => Children} */
const marked = (value, doubt) => [
  amount(value),
  value !== null && doubt && html`<sup title=${DOUBTS[doubt][1]}>${DOUBTS[doubt][0]}</sup>`,
];

/**
 * `onZoom` gets the days that the reader drags over, as `from` and `to`.
 * @param {{ report: Report, shown: Shown, isBusy: boolean, onZoom: (days: Values) => void }} props
 */
export function ReportView({ report, shown, isBusy, onZoom }) {
  const { rows, lastDay, weekBefore, day, wanted } = report;
  // The charts are in the browser's time zone, so they are given times with no offset.
  const { whole, days, hours, compared, daily } = useMemo(() => {
    const days = byDay(rows);
    const daily = days.map((each) => ({ ...each, start: `${each.day}T00:00`, length_s: 86_400, value: each[shown] }));
    return { whole: summed(rows), days, hours: byHour(rows), compared: pairedHours(lastDay, weekBefore, shown), daily };
  }, [rows, lastDay, weekBefore, shown]);
  /** @param {number[]} span */
  function zoom(span) {
    const [from, to] = span.map((ms) => dayAt(ms, BROWSER_TIMEZONE));
    onZoom({ from, to });
  }
  const byDayCard = html`<${Card} title="By day"><${TimeChart} label="People" series=${DAILY} periods=${daily} onZoom=${zoom} /><//>`;
  return html`
    <div class="stack" aria-busy=${isBusy}>
      <${Caveats} whole=${whole} isEmpty=${!rows.length} />
      <${Tiles} whole=${whole} days=${days} hours=${hours} shown=${shown} />
      <div class="columns halves">
        <div class="stack">
          <${Card} title="${day === wanted.today ? "Today" : dayName(day)} against ${dayName(daysAfter(day, -7))}">
            <${Comparison} ...${sideBySide(lastDay, weekBefore)} shown=${shown} />
            <${TimeChart} label="People" series=${COMPARED} periods=${compared} />
          <//>
          ${days.length > 1 && byDayCard}
        </div>
        <${Card} title="${SHOWN[shown]}, by weekday and hour"><${Week} hours=${hours} shown=${shown} /><//>
      </div>
      <${Card} title="Each day"><${Days} days=${days} hours=${hours} shown=${shown} /><//>
    </div>
  `;
}

/** @param {{ whole: Sums, isEmpty: boolean }} props */
function Caveats({ whole: { observed_s, gap_s, low_s }, isEmpty }) {
  if (isEmpty) return html`<${Notice} kind="warn">None of the opening hours has come yet on these days.<//>`;
  if (!observed_s) return html`<${Notice} kind="warn">Nothing was observed on these days.<//>`;
  const gap = `† Results are missing for ${duration(gap_s)}, so the figures lack whoever came then.`;
  const low = `‡ Coverage was low for ${duration(low_s)}: many frames were not analysed, so people may have been missed.`;
  return html`
    ${gap_s > 0 && html`<${Notice} kind="gap">${gap} The charts are grey there.<//>`}
    ${low_s > 0 && html`<${Notice} kind="warn">${low} The charts are amber there.<//>`}
  `;
}

/** @type {(label: string, value: Children, note: Children) => Children} */
const tile = (label, value, note) => html`
  <div class="card tile">
    <span class="quiet">${label}</span><span class="count">${value}</span><span class="quiet">${note}</span>
  </div>
`;

/** @param {{ whole: Sums, days: Group[], hours: Group[], shown: Shown }} props */
function Tiles({ whole, days, hours, shown }) {
  const [hour, day, fullest] = [busiest(hours, shown), busiest(days, shown), busiest(hours, "peak")];
  const usual = typical(days, shown);
  const usualNote = usual.doubt ? "no day was seen whole" : "the mean of the whole days";
  /** @param {Group} group */
  const figureOf = (group) => [marked(group[shown], group.doubt), ` ${SHOWN[shown].toLowerCase()}`];
  return html`
    <div class="grid tiles">
      ${tile(SHOWN[shown], marked(whole[shown], whole.doubt), shown === "mean" ? "on average" : "in all")}
      ${days.length > 1 && shown !== "mean" && tile("A typical day", marked(usual.value, usual.doubt), usualNote)}
      ${tile("Busiest hour", hour ? timeName(hour.hour) : "–", hour && [figureOf(hour), ` on ${dayName(hour.day)}`])}
      ${days.length > 1 && tile("Busiest day", day ? dayName(day.day) : "–", day && figureOf(day))}
      ${whole.peak !== null && tile("Most at once", amount(whole.peak), fullest && `${dayName(fullest.day)}, ${timeName(fullest.hour)}`)}
    </div>
  `;
}

/** @param {ReturnType<typeof sideBySide> & { shown: Shown }} props */
function Comparison({ now, before, until, shown }) {
  const [value, earlier, isDoubtful] = [now[shown], before[shown], Boolean(now.doubt || before.doubt)];
  const growth = value !== null && earlier && !isDoubtful ? value / earlier - 1 : null;
  const change = growth?.toLocaleString(undefined, { style: "percent", signDisplay: "exceptZero" });
  const caveat = isDoubtful && " The days cannot be compared, as they were not both seen whole.";
  return html`
    <p>
      <b>${marked(value, now.doubt)} against ${marked(earlier, before.doubt)}</b>${change && ` (${change})`}
      <span class="quiet">${until && ` until ${timeName(until)}`}.${caveat}</span>
    </p>
  `;
}

/** @param {{ hours: Group[], shown: Shown }} props */
function Week({ hours, shown }) {
  const groups = groupBy(hours, ({ day, hour }) => `${weekdayOf(day)} ${hour}`);
  const cells = new Map([...groups].map(([place, alike]) => [place, typical(alike, shown)]));
  const most = Math.max(...[...cells.values()].map(({ value }) => value ?? 0));
  const weekdays = WEEKDAYS.filter((weekday) => hours.some(({ day }) => weekdayOf(day) === weekday));
  // The hours after midnight come last, if they belong to the day before.
  const order = [...new Set(hours.map(({ day, date, hour }) => `${Number(date > day)}${hour}`))].sort();
  const times = [...new Set(order.map((each) => each.slice(1)))];

  /** @param {string} place */
  function cell(place) {
    const { value, doubt } = cells.get(place) ?? {};
    if (value === undefined) return html`<td />`;
    const strength = value ? Math.round(6 + (64 * value) / most) : 0;
    const style = strength ? { backgroundColor: `color-mix(in srgb, ${BLUE} ${strength}%, transparent)` } : null;
    return html`<td class=${doubt} style=${style}>${marked(value, doubt ?? null)}</td>`;
  }
  /** @param {string} time */
  const row = (time) =>
    html`<tr><th scope="row">${timeName(time)}</th>${weekdays.map((day) => cell(`${day} ${time}`))}</tr>`;
  return html`
    <table class="week">
      <thead><tr><td />${weekdays.map((day) => html`<th scope="col">${weekdayName(day)}</th>`)}</tr></thead>
      <tbody>${times.map(row)}</tbody>
    </table>
    <p class="hint">
      Each figure is the mean of such hours. One that has gaps (†) or low coverage (‡), or is not over (*),
      counts only where there is no other. A dash means that none was observed.
    </p>
  `;
}

/** @type {[FigureName, string][]} */
const COLUMNS = [
  ["in", "In"],
  ["out", "Out"],
  ["mean", "Present"],
  ["peak", "Most"],
];

/** @param {{ days: Group[], hours: Group[], shown: Shown }} props */
function Days({ days, hours, shown }) {
  const hoursOf = groupBy(hours, ({ day }) => day);
  const columns = COLUMNS.filter(([name]) => name === shown || days.some((day) => day[name]));
  /** @param {Group} day */
  function row(day) {
    const hour = busiest(hoursOf.get(day.day) ?? [], shown);
    const notes = joined([
      day.gap_s && `† ${duration(day.gap_s)} not observed`,
      day.low_s && `‡ ${duration(day.low_s)} of low coverage`,
      day.running && "Not over yet",
    ]);
    return html`
      <tr>
        <th scope="row">${dayName(day.day)}</th>
        ${columns.map(([name]) => html`<td>${marked(day[name], name === shown ? day.doubt : null)}</td>`)}
        <td>${hour ? timeName(hour.hour) : "–"}</td>
        <td class="quiet">${day.observed_s ? notes : "Not observed"}</td>
      </tr>
    `;
  }
  const headings = ["Day", ...columns.map(([, label]) => label), "Busiest hour", "Notes"];
  return html`
    <${Scroller} label="The table of days">
      <table class="days">
        <thead><tr>${headings.map((text) => html`<th scope="col">${text}</th>`)}</tr></thead>
        <tbody>${days.map(row)}</tbody>
      </table>
    <//>
  `;
}
