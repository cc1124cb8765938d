// The Reports page: chooses what to report on, and fetches its history. The address holds the choice.

import { list, watch } from "./api.js";
import { WEEKDAYS, daysAfter, daysBetween, daysName, timeName, todayIn } from "./calendar.js";
import { button, download, fill, h, link, refill } from "./dom.js";
import { choice, text, weekdaysField } from "./fields.js";
import { attempt } from "./form.js";
import { downloadCsv } from "./history.js";
import { openRows } from "./report-sums.js";
import { SHOWN, reportView } from "./report-view.js";
import { byTitle, sentence, timezone, title, weekdaysName } from "./words.js";

const MOST_DAYS = 800;
const DAYS_A_REQUEST = { quarter: 31, hour: 124 };
const MINUTE_MS = 60_000;
const lastDays = (days) => (today) => [daysAfter(today, 1 - days), today];
const monthOf = (day) => [`${day.slice(0, 8)}01`, day];
const PERIODS = {
  Today: lastDays(1),
  Yesterday: (today) => lastDays(1)(daysAfter(today, -1)),
  "Last 7 days": lastDays(7),
  "Last 28 days": lastDays(28),
  "This month": monthOf,
  "Last month": (today) => monthOf(daysAfter(monthOf(today)[0], -1)),
};

/** `keys` are the figures that make sense for it, the most useful first. */
function subjectsOf(areas, cameras) {
  const [flow, crowd] = [["in", "out", "mean"], ["mean"]];
  const ofArea = (area) => ({ of: `areas/${area.id}`, name: title(area), keys: area.doors.length ? flow : crowd, timezone: area.timezone });
  const ofCamera = (camera) => {
    const ofShape = (kind, keys) => (shape) => ({ of: `cameras/${camera.id}/${kind}/${shape.id}`, name: `${title(camera)}: ${title(shape)}`, keys });
    const whole = { of: `cameras/${camera.id}`, name: title(camera), keys: camera.lines.length ? flow : crowd };
    return [whole, ...camera.lines.map(ofShape("line", ["in", "out"])), ...camera.zones.map(ofShape("zone", ["mean", "in"]))];
  };
  return [...byTitle(areas).map(ofArea), ...byTitle(cameras).flatMap(ofCamera)];
}

async function rowsOf(wanted, step, options) {
  const [kind, id, shapeKind, shape] = wanted.of.split("/");
  // The day after is asked for too, since opening hours may go past midnight.
  const [items, end] = [[], daysAfter(wanted.to, 2)];
  for (let from = wanted.from; from < end; from = daysAfter(from, DAYS_A_REQUEST[step])) {
    const to = [daysAfter(from, DAYS_A_REQUEST[step]), end].sort()[0];
    const query = new URLSearchParams({ step, from, to, timezone: wanted.timezone, ...(shape && { [shapeKind]: shape }) });
    items.push(...(await list(`${kind}/${id}/history?${query}`, options)));
  }
  return openRows(items, wanted, Date.now());
}

async function reportOf(wanted, options) {
  const step = [wanted.opens, wanted.closes].every((time) => !time || time.endsWith(":00")) ? "hour" : "quarter";
  const rows = await rowsOf(wanted, step, options);
  const today = todayIn(wanted.timezone);
  const day = rows.at(-1)?.day ?? [wanted.to, today].sort()[0];
  const quartersOf = (one) => rowsOf({ ...wanted, from: one, to: one }, "quarter", options);
  return { rows, day, isToday: day === today, key: wanted.show, lastDay: await quartersOf(day), weekBefore: await quartersOf(daysAfter(day, -7)) };
}

export async function reportsPage(root, signal, asked) {
  const subjects = subjectsOf(...(await Promise.all([list("areas"), list("cameras")])));
  if (signal.aborted) return;
  if (!subjects.length) return fill(root, h("h1", "Reports"), h("p.quiet", "There is nothing to report on yet. ", link("All cameras", "#/")));
  const quarters = { type: "time", step: 900 };
  const elements = {
    of: choice("Report on", "of", subjects.map(({ of, name }) => [of, name])),
    show: choice("Show", "show", []),
    period: choice("Period", "period", [...Object.keys(PERIODS).map((name) => [name, name]), ["", "Other dates"]]),
    from: text("From", "from", { type: "date", required: true, min: "2000-01-08" }),
    to: text("To", "to", { type: "date", required: true, max: "2199-01-01" }),
    opens: text("Opens", "opens", quarters),
    closes: text("Closes", "closes", quarters),
    weekdays: weekdaysField("Open on", "weekdays"),
  };
  const fields = Object.fromEntries(Object.entries(elements).map(([name, element]) => [name, element.field]));
  const set = (values) => Object.entries(values).forEach(([name, value]) => fields[name]?.set(value));
  const subject = () => subjects.find(({ of }) => of === fields.of.get());
  const [caption, problem] = [h("div"), h("p.problem", { role: "alert" })];
  const [view, show] = reportView(signal, (from, to) => load(set({ period: "", from, to })));
  let [loading, shown] = [new AbortController(), null];

  // Opening hours are remembered for each camera and area.
  const memory = () => `headcount-opening-hours-1:${subject().of.split("/", 2).join("/")}`;
  function recall() {
    fields.show.offer(subject().keys.map((key) => [key, SHOWN[key]]));
    set({ show: null, opens: null, closes: null, weekdays: null, ...JSON.parse(localStorage.getItem(memory())) });
  }

  function changed({ target }) {
    const { name } = target.closest(".field").field;
    if (name === "of") recall();
    if (name === "from" || name === "to") fields.period.set("");
    const hours = ["opens", "closes", "weekdays"];
    if (hours.includes(name)) localStorage.setItem(memory(), JSON.stringify(Object.fromEntries(hours.map((each) => [each, fields[each].get()]))));
    load();
  }

  /** Gives what the fields ask for, or null if one of them has a problem. */
  function choose() {
    const zone = subject().timezone ?? timezone;
    const [from, to] = PERIODS[fields.period.get()]?.(todayIn(zone)) ?? [];
    if (from) set({ from, to });
    const values = Object.fromEntries(Object.values(fields).map(({ name, get }) => [name, get()]));
    const days = daysBetween(values.from, values.to);
    const ofTo = (days < 0 && "Choose a day that is not before “From”.") || (days >= MOST_DAYS && `A report spans at most ${MOST_DAYS} days.`);
    const problems = Object.values(fields).map(({ name, control }) => {
      const own = control.validity?.stepMismatch ? "Choose a whole quarter of an hour." : control.validationMessage;
      return [name, own || (name === "to" && ofTo) || (name === "weekdays" && values.weekdays?.length === 0 && "Choose at least one day.") || ""];
    });
    for (const [name, message] of problems) fields[name].say(message);
    if (problems.some(([, message]) => message)) return null;
    const kept = Object.entries(values).filter(([name, value]) => value && !(from && (name === "from" || name === "to")));
    history.replaceState(null, "", `#/reports?${new URLSearchParams(kept)}`);
    return { ...values, weekdays: values.weekdays ?? WEEKDAYS, timezone: zone };
  }

  function load() {
    loading.abort();
    const wanted = choose();
    [shown, view.ariaBusy, view.hidden] = [null, true, !wanted];
    fill(caption, wanted && [h("h2", subject().name), h("p.quiet", captionOf(wanted))]);
    if (!wanted) return;
    function arrived(report, error) {
      refill(problem, error && sentence(error.message));
      if (error) [shown, view.hidden] = [null, true];
      if (!report) return;
      [shown, view.ariaBusy, view.hidden] = [{ ...wanted, ...report }, false, false];
      show(report);
    }
    watch(AbortSignal.any([signal, (loading = new AbortController()).signal]), MINUTE_MS, (options) => reportOf(wanted, options), arrived, 2 * MINUTE_MS);
  }

  const ofAll = ({ from, to, timezone: zone }) => `report?${new URLSearchParams({ step: "day", from, to: daysAfter(to, 1), timezone: zone })}`;
  const actions = [
    button("Download CSV", () => shown && downloadRows(shown)),
    button("CSV of all, by day", () => shown && attempt(problem, () => downloadCsv(ofAll(shown)))),
    button("Print", () => print()),
  ];
  const { opens, closes, weekdays: days, ...others } = elements;
  const controls = h("section.card.controls", { onchange: changed }, h(".fields", Object.values(others)), h(".row.hours", opens, closes, days));
  fill(root, h(".row", h("h1.grow", "Reports"), h(".row.tools", actions)), controls, caption, problem, view);

  const { weekdays, ...given } = Object.fromEntries(asked);
  set({ of: given.of });
  recall();
  set({ period: given.from ? "" : "Last 7 days", ...given, ...(weekdays && { weekdays: weekdays.split(",") }) });
  load();
}

function captionOf({ from, to, opens, closes, weekdays, timezone: zone }) {
  const hours = (opens || closes) && `open from ${timeName(opens ?? "00:00")} to ${timeName(closes ?? "00:00")}`;
  return [daysName(from, to), hours, weekdays.length < 7 && weekdaysName(weekdays), `time zone ${zone}`].filter(Boolean).join(" · ");
}

/** The rows hold only times and numbers, so nothing needs quotes, and a spreadsheet finds no formula. */
function downloadRows({ of, from, to, rows }) {
  const lines = [Object.keys(rows[0]?.item ?? { start: null }), ...rows.map(({ item }) => Object.values(item))];
  download(new Blob(lines.map((cells) => `${cells.join(",")}\r\n`), { type: "text/csv" }), `${of.split("/").slice(1).join("-")}-${from}-${to}.csv`);
}
