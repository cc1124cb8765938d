// A report: its headline figures, its charts, the grid of weekday by hour, and its days.

import { useMemo } from "preact/hooks";
import { BROWSER_TIMEZONE, dayAt, dayName, daysAfter, timeName, WEEKDAYS, weekdayName } from "../../logic/calendar.js";
import { SHOWN } from "../../logic/report-choice.js";
import { duration, joined } from "../../logic/words.js";
import { Card, Folded, Notice, Scroller } from "../../ui/basics.js";
import { BLUE, bars, TimeChart } from "../../ui/chart.js";
import { html } from "../../ui/html.js";
import { amount, COLUMNS, DOUBTS, growth, marked, money, rate } from "./figures.js";

/** @import { Children, Sums, Summary, Values } from "../../types.js" */
/** @typedef {{ summary: Summary }} Props */

const COMPARED = [bars("earlier", "A week before", "#9aa6b5", -1), bars("value", "That day", BLUE, 1)];
const DAILY = [bars("value", "People", BLUE, 0)];
const GAPS_SHOWN = 3;

/** @param {string} time as the service gives it, by the clock of the report's time zone */
const clockOf = (time) => timeName(time.slice(11, 16));

/**
 * `lastDay` is by the hour, and is compared with a week before. `onZoom` gets the days that the reader drags over.
 * @param {Props & { lastDay: Summary, today: string, isBusy: boolean, onZoom: (days: Values) => void }} props
 */
export function ReportView({ summary, lastDay, today, isBusy, onZoom }) {
  const [{ days, figure }, day] = [summary, lastDay.first_day];
  // The charts are in the browser's time zone, so they are given times with no offset.
  const daily = useMemo(
    () => days.map((each) => ({ ...each, start: `${each.day}T00:00`, length_s: 86_400, value: each[figure] })),
    [days, figure],
  );
  const hourly = useMemo(() => pairedHours(lastDay), [lastDay]);
  /** @param {number[]} span */
  function zoom(span) {
    const [from, to] = span.map((ms) => dayAt(ms, BROWSER_TIMEZONE));
    onZoom({ from, to });
  }
  const byDayCard = html`<${Card} title="By day"><${TimeChart} label="People" series=${DAILY} periods=${daily} onZoom=${zoom} /><//>`;
  return html`
    <div class="stack" aria-busy=${isBusy}>
      <${Caveats} summary=${summary} />
      <${Tiles} summary=${summary} />
      <div class="columns halves">
        <div class="stack">
          <${Card} title="${day === today ? "Today" : dayName(day)} against ${dayName(daysAfter(day, -7))}">
            <${Comparison} summary=${lastDay} />
            <${TimeChart} label="People" series=${COMPARED} periods=${hourly} />
          <//>
          ${days.length > 1 && byDayCard}
        </div>
        <${Card} title="${SHOWN[figure]}, by weekday and hour"><${Week} summary=${summary} /><//>
      </div>
      <${Card} title="Each day"><${Days} summary=${summary} /><//>
    </div>
  `;
}

/**
 * Each hour of a day beside the same hour a week before, as a chart takes them.
 * @param {Summary} day
 */
function pairedHours({ hours, compared, figure }) {
  /** @type {(some: Summary["hours"] | undefined, days: number) => Map<string, Sums>} */
  const byStart = (some, days) =>
    new Map(
      some?.map((each, n) => {
        // When the clocks go back, the second of the two hours stands beside the first.
        const isSecond = some[n - 1]?.start.startsWith(each.start.slice(0, 13));
        return [`${daysAfter(each.start.slice(0, 10), days)}${each.start.slice(10, 14)}${isSecond ? 30 : "00"}`, each];
      }),
    );
  const [these, earlier] = [byStart(hours, 0), byStart(compared?.hours, 7)];
  return [...new Set([...these.keys(), ...earlier.keys()])].sort().map((start) => {
    const [now, before] = [these.get(start), earlier.get(start)];
    const doubt = now?.doubt ?? before?.doubt ?? null;
    return { start, length_s: 3600, value: now?.[figure], earlier: before?.[figure], coverage: now?.coverage, doubt };
  });
}

/** @param {Props} props */
function Caveats({ summary: { days, gap_s, low_s, gaps, transactions_while_closed: unplaced } }) {
  if (!days.length) return html`<${Notice} kind="warn">Nothing was counted in the opening hours of these days.<//>`;
  /** @param {Summary["gaps"][number]} gap */
  function place({ name, from, to, length_s }) {
    const [first, last] = [from, to].map((time) => `${dayName(time.slice(0, 10))}, `);
    const end = `${first === last ? "" : last}${clockOf(to)}`;
    return html`<li>${name}: ${duration(length_s)} between ${first}${clockOf(from)} and ${end}</li>`;
  }
  /** @type {(kind: string, look: string, text: string) => Children} */
  function notice(kind, look, text) {
    const places = gaps.filter((gap) => gap.kind === kind).map(place);
    const more = html`<${Folded} summary="${places.length - GAPS_SHOWN} more"><ul>${places.slice(GAPS_SHOWN)}</ul><//>`;
    return html`<div class="notice ${look}">${text}<ul>${places.slice(0, GAPS_SHOWN)}</ul>${places.length > GAPS_SHOWN && more}</div>`;
  }
  const gap = `† Results are missing for ${duration(gap_s)}, so the figures lack whoever came then.`;
  const low = `‡ Coverage was low for ${duration(low_s)}: many frames were not analysed, so people may have been missed.`;
  return html`
    ${gap_s > 0 && notice("gap", "gap", `${gap} The charts are grey there.`)}
    ${low_s > 0 && notice("low", "warn", `${low} The charts are amber there.`)}
    ${Boolean(unplaced) && html`<p class="quiet">Transactions outside the opening hours are left out: ${amount(unplaced)}.</p>`}
  `;
}

/** @type {(label: string, value: Children, note: Children) => Children} */
const tile = (label, value, note) => html`
  <div class="card tile">
    <span class="quiet">${label}</span><span class="count">${value}</span><span class="quiet">${note}</span>
  </div>
`;

/** @param {Props} props */
function Tiles({ summary }) {
  const { figure, days, typical_day: usual, busiest_hour: hour, busiest_day: day, fullest_hour: fullest } = summary;
  const usualNote = usual.doubt ? "no day was seen whole" : "the mean of the whole days";
  /** @param {Sums} sums */
  const figureOf = (sums) => [marked(sums[figure], sums.doubt), ` ${SHOWN[figure].toLowerCase()}`];
  /** @type {(name: import("../../types.js").SumName, note: string, write?: typeof amount) => string} */
  function against(name, note, write = amount) {
    const change = summary.change?.[name] ?? null;
    return change === null ? note : `${note}, ${growth(change)} from ${write(summary.compared?.[name] ?? null)}`;
  }
  // The days that are in doubt count for a rate only if all are.
  const sold = days.filter((each) => each.conversion !== null);
  const doubt = sold.every((each) => each.doubt) ? (sold[0]?.doubt ?? null) : null;
  const [conversion, perVisitor] = [summary.conversion, summary.sales_per_visitor];
  return html`
    <div class="grid tiles">
      ${tile(SHOWN[figure], marked(summary[figure], summary.doubt), against(figure, figure === "mean" ? "on average" : "in all"))}
      ${days.length > 1 && figure !== "mean" && tile("A typical day", marked(usual[figure], usual.doubt), usualNote)}
      ${tile("Busiest hour", hour ? clockOf(hour.start) : "–", hour && [figureOf(hour), ` on ${dayName(hour.day)}`])}
      ${days.length > 1 && tile("Busiest day", day ? dayName(day.day) : "–", day && figureOf(day))}
      ${summary.peak !== null && tile("Most at once", amount(summary.peak), fullest && `${dayName(fullest.day)}, ${clockOf(fullest.start)}`)}
      ${conversion !== null && tile("Conversion", marked(conversion, doubt, rate), against("conversion", "of visitors", rate))}
      ${perVisitor !== null && tile("Sales per visitor", marked(perVisitor, doubt, money), against("sales_per_visitor", "on average", money))}
    </div>
  `;
}

/** @param {Props} props */
function Comparison({ summary: { figure, doubt, compared, change, ...sums } }) {
  const [now, before] = [marked(sums[figure], doubt), marked(compared?.[figure] ?? null, compared?.doubt ?? null)];
  const grown = change?.[figure] ?? null;
  if (grown === null) {
    return html`<p><b>${now} against ${before}</b><span class="quiet">. The days cannot be compared fairly.</span></p>`;
  }
  if (doubt !== "running") return html`<p><b>${now} against ${before}</b> (${growth(grown)})</p>`;
  return html`<p><b>${now} so far.</b> Up to the last quarter of an hour, that is ${growth(grown)} from ${before}.</p>`;
}

/** @param {Props} props */
function Week({ summary: { grid, figure } }) {
  const cells = new Map(
    grid.map((each) => [`${each.weekday} ${each.hour}`, { value: each[figure], doubt: each.doubt }]),
  );
  const most = Math.max(...grid.map((each) => each[figure] ?? 0));
  const weekdays = WEEKDAYS.filter((weekday) => grid.some((each) => each.weekday === weekday));
  const times = [...new Set(grid.map((each) => each.hour))];
  /** @param {string} hour from 24:00 on, one of the night after */
  const hourName = (hour) => timeName(`${String(Number.parseInt(hour, 10) % 24).padStart(2, "0")}:00`);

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
    html`<tr><th scope="row">${hourName(time)}</th>${weekdays.map((day) => cell(`${day} ${time}`))}</tr>`;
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

/** @param {Props} props */
function Days({ summary: { days, figure } }) {
  const columns = COLUMNS.filter(([name]) => name === figure || days.some((day) => day[name]));
  /** @param {Summary["days"][number]} day */
  function row(day) {
    const notes = joined([
      day.gap_s && `† ${duration(day.gap_s)} not observed`,
      day.low_s && `‡ ${duration(day.low_s)} of low coverage`,
      (day.doubt === "running" || day.doubt === "new") && DOUBTS[day.doubt][1],
    ]);
    return html`
      <tr>
        <th scope="row">${dayName(day.day)}</th>
        ${columns.map(([name, , write]) => html`<td>${marked(day[name], name === figure ? day.doubt : null, write)}</td>`)}
        <td>${day.busiest_hour ? clockOf(day.busiest_hour) : "–"}</td>
        <td class="quiet">${notes}</td>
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
