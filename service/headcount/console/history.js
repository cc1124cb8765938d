// The history of a camera or an area: its charts, the choice of what they show, and its CSV.

import { list, request, watch } from "./api.js";
import { bars, isLow, line, meanLine, timeChart } from "./chart.js";
import { button, download, h, heading, link, refill } from "./dom.js";
import { choice } from "./fields.js";
import { attempt } from "./form.js";
import { isKnown } from "./report-sums.js";
import { moment, sentence, timezone, title } from "./words.js";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const ago = (ms) => () => Date.now() - ms;
const SPANS = {
  "Last hour": ago(HOUR),
  Today: () => new Date().setHours(0, 0, 0, 0),
  "Last day": ago(DAY),
  "Last week": ago(7 * DAY),
  "Last 30 days": ago(30 * DAY),
  "Last year": ago(365 * DAY),
};
const NARROWEST = 5 * MINUTE;
const WIDEST = 3000 * DAY;
// By default the service keeps minutes for this long.
const MINUTES_KEPT = 35 * DAY;

function stepFor(from, to) {
  if (to - from <= 4 * HOUR && from > Date.now() - MINUTES_KEPT) return "minute";
  return to - from <= 10 * DAY ? "hour" : "day";
}

export async function downloadCsv(path) {
  const { headers, blob } = await request(`${path}&format=csv`);
  download(blob, headers.get("Content-Disposition").split('"')[1]);
}

/** Gives the panel, and a function that takes the camera's or area's settings whenever they change. */
export function historyPanel(path, signal) {
  const span = choice("Period", null, Object.keys(SPANS).map((text) => [text, text]), { onchange: () => zoomTo(null) });
  const subject = choice("Of", null, [], { onchange: () => load() });
  const [counts, flow, visits, summary, caveat, problem] = [h(".chart"), h(".chart", { hidden: true }), h(".chart", { hidden: true }), h("p"), h("p.warning"), h("p.problem")];
  const whole = button("Reset zoom", () => zoomTo(null));
  let [zoomed, loading, owner, periods] = [null, new AbortController(), null, []];
  const draws = [
    timeChart(counts, signal, "People", [meanLine(), line("peak", "Peak", { width: 1.5 })], zoomTo),
    timeChart(flow, signal, "People in and out", [bars("in", "In", -1), bars("out", "Out", 1)], zoomTo),
    timeChart(visits, signal, "Seconds a visit", [line("median_dwell_s", "Median"), line("p90_dwell_s", "9 in 10 within", { width: 1.5 })], zoomTo),
  ];
  const range = () => zoomed ?? [SPANS[span.field.get()](), Date.now()];

  function query() {
    const [from, to] = range();
    const times = { from: new Date(from).toISOString(), ...(zoomed && { to: new Date(to).toISOString() }) };
    return `${path}/history?${new URLSearchParams({ step: stepFor(from, to), ...times, timezone })}${subject.field.get() ?? ""}`;
  }

  // Zooming asks anew, so that days open into hours and hours into minutes.
  function zoomTo(from, to) {
    const width = Math.min(Math.max(to - from, NARROWEST), WIDEST);
    const last = Math.min((from + to + width) / 2, Date.now());
    zoomed = from === null ? null : [last - width, last];
    load();
  }

  function scale(factor) {
    const [from, to] = range();
    // A view that ends now stays at the newest figures.
    const fixed = to > Date.now() - MINUTE ? to : (from + to) / 2;
    zoomTo(fixed - factor * (fixed - from), fixed + factor * (to - fixed));
  }

  function load() {
    loading.abort();
    whole.hidden = !zoomed;
    watch(AbortSignal.any([signal, (loading = new AbortController()).signal]), 10_000, (options) => list(query(), options), show, MINUTE);
  }

  function show(items, error) {
    refill(problem, error && sentence(error.message));
    if (items) draws.forEach((draw) => draw((periods = items)));
    counts.hidden = Boolean(subject.field.get()?.startsWith("&line"));
    flow.hidden = !subject.field.get() && !(owner.lines ?? owner.doors).length && !periods.some((period) => period.in || period.out);
    visits.hidden = !periods.some((period) => period.median_dwell_s);
    refill(summary, periods.length > 0 && summarise(periods, !flow.hidden));
    refill(caveat, periods.some(isLow) && "In the shaded periods coverage was low: many frames were not analysed, so people may have been missed.");
  }

  function offer(settings) {
    owner = settings;
    const of = (kind, shapes) => shapes.map((shape) => [`&${kind}=${shape.id}`, title(shape)]);
    const before = subject.field.get();
    subject.field.offer([[null, "Whole picture"], ...(owner.lines ? [...of("line", owner.lines), ...of("zone", owner.zones)] : [])]);
    subject.hidden = !owner.lines;
    if (before !== subject.field.get()) load();
  }

  load();
  const zooms = [button("Zoom in", () => scale(1 / 2)), button("Zoom out", () => scale(2)), whole];
  const toReport = link("Report", `#/reports?of=${path}`, ".button");
  const controls = h(".row.inline", subject, span, h(".row.tools", zooms, button("Download CSV", () => attempt(problem, () => downloadCsv(query()))), toReport));
  return [h("section.card", heading("History", controls), summary, h(".grid.even.charts", counts, flow, visits), caveat, problem), offer];
}

function summarise(periods, withFlow) {
  const seen = periods.filter((period) => period.observed_s > 0);
  if (!seen.length) return h("span.quiet", "Nothing was observed in this period.");
  const sum = (key) => seen.reduce((total, period) => total + (period[key] ?? 0), 0).toLocaleString();
  const peaks = seen.map((period) => period.peak).filter((peak) => peak !== null);
  const parts = [withFlow && `${sum("in")} in, ${sum("out")} out`, isKnown(seen, "peak") && `at most ${Math.max(...peaks)} at once`];
  if (!parts.some(Boolean)) return null;
  const end = Math.min(Date.now(), Date.parse(periods.at(-1).start) + 1000 * periods.at(-1).length_s);
  return [h("b", sentence(parts.filter(Boolean).join(", ")).slice(0, -1)), h("span.quiet", ` from ${moment(periods[0].start)} to ${moment(end)}`)];
}
