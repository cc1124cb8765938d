// Shows a report: its headline figures, its charts, the grid of weekday by hour, and its days.

import { WEEKDAYS, dayName, daysAfter, timeName, weekdayName, weekdayOf } from "./calendar.js";
import { COLOURS, bars, timeChart } from "./chart.js";
import { h, notice, refill } from "./dom.js";
import { busiest, byDay, byHour, sideBySide, summed, typical } from "./report-sums.js";
import { duration } from "./words.js";

export const SHOWN = { in: "People in", out: "People out", mean: "People present" };
const DOUBTS = { gap: ["†", "It has gaps"], low: ["‡", "Low coverage"], running: ["*", "Not over yet"] };
const [HOUR_S, DAY_S] = [3600, 86_400];

const amount = (value) => value?.toLocaleString(undefined, { maximumFractionDigits: value < 10 ? 1 : 0 }) ?? "–";
const marked = (value, doubt) => [amount(value), value !== null && doubt && h("sup", { title: DOUBTS[doubt][1] }, DOUBTS[doubt][0])];
const hourName = ({ day, hour }) => `${dayName(day)}, ${timeName(hour)}`;
const card = (title, ...parts) => h("section.card", h("h2", title), parts);
const tile = (label, value, note) => h(".card.tile", h("span.quiet", label), h("span.count", value), h("span.quiet", note));

/** Gives the element, and a function that takes a report. `zoom` gets the first and last day that the reader drags over. */
export function reportView(signal, zoom) {
  const [caveats, tiles, verdict, comparedTitle, gridTitle, grid, table] = [h(".stack"), h(".grid.tiles"), h("p"), h("h2"), h("h2"), h(".stack"), h(".scroll")];
  const [compared, daily] = [h(".chart"), h(".chart")];
  const dailyCard = card("By day", daily);
  const element = h(
    ".stack",
    caveats,
    tiles,
    h(".columns.halves", h(".stack", h("section.card", comparedTitle, verdict, compared), dailyCard), h("section.card", gridTitle, grid)),
    card("Each day", table),
  );
  // The charts are in the browser's time zone, so they are given times with no offset.
  const dayAt = (ms) => new Date(ms - 60_000 * new Date(ms).getTimezoneOffset()).toISOString().slice(0, 10);
  const pair = [bars("earlier", "A week before", -1), bars("value", "That day", 1)];
  const drawCompared = timeChart(compared, signal, "People", pair);
  const drawDaily = timeChart(daily, signal, "People", [bars("value", "People", 0)], (...span) => zoom(...span.map(dayAt)));

  function show({ rows, lastDay, weekBefore, key, day, isToday }) {
    const [whole, days, hours] = [summed(rows), byDay(rows), byHour(rows)];
    refill(caveats, caveatsOf(whole, rows));
    refill(tiles, tilesOf(whole, days, hours, key));
    refill(comparedTitle, `${isToday ? "Today" : dayName(day)} against ${dayName(daysAfter(day, -7))}`);
    refill(verdict, verdictOf(sideBySide(lastDay, weekBefore), key));
    dailyCard.hidden = days.length < 2;
    drawCompared(pairedHours(byHour(lastDay), byHour(weekBefore), key));
    drawDaily(days.map((each) => ({ ...each, start: `${each.day}T00:00`, length_s: DAY_S, value: each[key] })));
    refill(gridTitle, `${SHOWN[key]}, by weekday and hour`);
    refill(grid, gridOf(hours, key));
    refill(table, tableOf(days, hours, key));
  }
  return [element, show];
}

function caveatsOf({ observed_s, gap_s, low_s }, rows) {
  if (!rows.length) return notice("warn", "None of the opening hours has come yet on these days.");
  if (!observed_s) return notice("warn", "Nothing was observed on these days.");
  return [
    gap_s > 0 && notice("gap", `† Results are missing for ${duration(gap_s)}, so the figures lack whoever came then. The charts are grey there.`),
    low_s > 0 && notice("warn", `‡ Coverage was low for ${duration(low_s)}: many frames were not analysed, so people may have been missed. The charts are amber there.`),
  ];
}

function tilesOf(whole, days, hours, key) {
  const [hour, day, usual] = [busiest(hours, key), busiest(days, key), typical(days, key)];
  const figureOf = (period) => [marked(period[key], period.doubt), ` ${SHOWN[key].toLowerCase()}`];
  return [
    tile(SHOWN[key], marked(whole[key], whole.doubt), key === "mean" ? "on average" : "in all"),
    days.length > 1 && key !== "mean" && tile("A typical day", marked(usual.value, usual.doubt), usual.doubt ? "no day was seen whole" : "the mean of the whole days"),
    tile("Busiest hour", hour ? timeName(hour.hour) : "–", hour && [figureOf(hour), ` on ${dayName(hour.day)}`]),
    days.length > 1 && tile("Busiest day", day ? dayName(day.day) : "–", day && figureOf(day)),
    whole.peak !== null && tile("Most at once", amount(whole.peak), whole.peak > 0 && hourName(busiest(hours, "peak"))),
  ];
}

function verdictOf({ now, before, until }, key) {
  const figures = h("b", marked(now[key], now.doubt), " against ", marked(before[key], before.doubt));
  const comparable = now[key] !== null && before[key] > 0 && !now.doubt && !before.doubt;
  const change = comparable && (now[key] / before[key] - 1).toLocaleString(undefined, { style: "percent", signDisplay: "exceptZero" });
  const doubtful = (now.doubt || before.doubt) && " The days cannot be compared, as they were not both seen whole.";
  return [figures, change && ` (${change})`, h("span.quiet", until && ` until ${timeName(until)}`, ".", doubtful)];
}

function pairedHours(hours, earlierHours, key) {
  const moved = earlierHours.map((each) => ({ ...each, date: daysAfter(each.date, 7), before: true }));
  const pairs = Map.groupBy([...hours, ...moved], ({ date, hour }) => `${date}T${hour}`);
  return [...pairs.keys()].sort().map((start) => {
    const [now, before] = [undefined, true].map((wanted) => pairs.get(start).find((each) => each.before === wanted));
    return { start, length_s: HOUR_S, value: now?.[key], earlier: before?.[key], coverage: now?.coverage, doubt: now?.doubt ?? before?.doubt ?? null };
  });
}

function gridOf(hours, key) {
  const groups = Map.groupBy(hours, ({ day, hour }) => `${weekdayOf(day)} ${hour}`);
  const cells = new Map([...groups].map(([place, periods]) => [place, typical(periods, key)]));
  const most = Math.max(...[...cells.values()].map(({ value }) => value ?? 0)) || 1;
  const weekdays = WEEKDAYS.filter((weekday) => hours.some(({ day }) => weekdayOf(day) === weekday));
  // The hours after midnight come last, if they belong to the day before.
  const order = [...new Set(hours.map(({ day, date, hour }) => `${Number(date > day)}${hour}`))].sort();
  const times = new Set(order.map((each) => each.slice(1)));
  function cell(place) {
    if (!cells.has(place)) return h("td");
    const { value, doubt } = cells.get(place);
    const element = h(`td${doubt ? `.${doubt}` : ""}`, marked(value, doubt));
    if (value) element.style.backgroundColor = `color-mix(in srgb, ${COLOURS.value} ${Math.round(6 + (64 * value) / most)}%, transparent)`;
    return element;
  }
  const body = [...times].map((time) => h("tr", h("th", { scope: "row" }, timeName(time)), weekdays.map((weekday) => cell(`${weekday} ${time}`))));
  return [
    h("table.week", h("thead", h("tr", h("td"), weekdays.map((weekday) => h("th", weekdayName(weekday))))), h("tbody", body)),
    h("p.hint", "Each figure is the mean of such hours. One that has gaps (†) or low coverage (‡), or is not over (*), counts only where there is no other. A dash means that none was observed."),
  ];
}

function tableOf(days, hours, key) {
  const hoursOf = Map.groupBy(hours, ({ day }) => day);
  const figures = Object.entries({ in: "In", out: "Out", mean: "Present", peak: "Most" });
  const columns = figures.filter(([name]) => name === key || days.some((day) => day[name] > 0));
  function row(day) {
    const hour = busiest(hoursOf.get(day.day), key);
    const notes = day.observed_s ? [day.gap_s && `† ${duration(day.gap_s)} not observed`, day.low_s && `‡ ${duration(day.low_s)} of low coverage`, day.running && "Not over yet"] : ["Not observed"];
    const cells = [...columns.map(([name]) => marked(day[name], name === key && day.doubt)), hour ? timeName(hour.hour) : "–"];
    return h("tr", h("th", { scope: "row" }, dayName(day.day)), cells.map((text) => h("td", text)), h("td.quiet", notes.filter(Boolean).join(" · ")));
  }
  const head = ["Day", ...columns.map(([, label]) => label), "Busiest hour", "Notes"].map((text) => h("th", text));
  return h("table.days", h("thead", h("tr", head)), h("tbody", days.map(row)));
}
