// History as uPlot charts. A period that was not observed is a gap, and one that was seen only in part is shaded.

export const COLOURS = { mean: "#2f86e0", peak: "#8593a5", in: "#22a06b", out: "#a565d8", median_dwell_s: "#2f86e0", p90_dwell_s: "#8593a5", value: "#2f86e0", earlier: "#9aa6b5" };
const [GREY, AMBER] = ["#7c8a9c", "#f0a03238"];
const SHADES = { low: AMBER, gap: `${GREY}24` };
const FONT = "12px system-ui, sans-serif";
const LOW_COVERAGE = 0.8;
const [HOUR_S, DAY_S] = [3600, 86_400];
const fromZero = { range: (_, __, most) => [0, Math.max(4, Math.ceil(1.1 * most))] };
const WHOLE_NUMBERS = [0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((each) => each * 10 ** power));

export const isLow = (period) => period.observed_s > 0 && (period.coverage ?? 1) < LOW_COVERAGE;
// A report has worked out the `doubt` of its periods.
const doubtOf = (period) => period.doubt ?? (isLow(period) ? "low" : null);
const startOf = (period) => Date.parse(period.start) / 1000;
const endOf = (period) => startOf(period) + period.length_s;
const isDaily = (periods) => periods[0]?.length_s > 2 * HOUR_S;
const format = (options) => new Intl.DateTimeFormat(undefined, options);

/** Gives a function that draws periods. `options` is a function of those shown, and each series names its `key`. */
function plot(root, signal, optionsOf) {
  let periods = [];
  const options = optionsOf(() => periods);
  const columns = () => [
    periods.map((period) => startOf(period) + period.length_s / 2),
    ...options.series.slice(1).map(({ key }) => periods.map((period) => period[key] ?? null)),
  ];
  const x = { range: () => (periods.length ? [startOf(periods[0]), endOf(periods.at(-1))] : [null, null]) };
  const hooks = { ...options.hooks, drawClear: [(chart) => shade(chart, periods.filter(doubtOf))] };
  const chart = new uPlot({ width: root.clientWidth || 100, ...options, scales: { x, ...options.scales }, hooks }, columns(), root);
  // A day is named under its middle, where its figure is, and not at the midnight before it.
  const { splits } = chart.axes[0];
  const noons = (all) => all.filter((seconds) => !new Date(1000 * seconds).getHours()).map((seconds) => seconds + DAY_S / 2).filter((seconds) => seconds < endOf(periods.at(-1)));
  chart.axes[0].splits = (...given) => (isDaily(periods) ? noons(splits(...given)) : splits(...given));
  const observer = new ResizeObserver(() => root.clientWidth && chart.setSize({ width: root.clientWidth, height: options.height }));
  observer.observe(root);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    chart.destroy();
  });
  return (next) => {
    periods = next;
    chart.setData(columns());
  };
}

function shade(chart, periods) {
  chart.ctx.save();
  for (const period of periods) {
    chart.ctx.fillStyle = SHADES[doubtOf(period)];
    const [left, right] = [startOf(period), endOf(period)].map((seconds) => Math.round(chart.valToPos(seconds, "x", true)));
    chart.ctx.fillRect(left, chart.bbox.top, Math.max(1, right - left), chart.bbox.height);
  }
  chart.ctx.restore();
}

// A period between two gaps has no line, so it gets a dot.
const lone = (chart, series) => {
  const values = chart.data[series];
  return values.flatMap((value, n) => (value !== null && (values[n - 1] ?? values[n + 1] ?? null) === null ? n : []));
};
const value = (_, number) => number?.toLocaleString(undefined, { maximumFractionDigits: 2 }) ?? "–";

export function line(key, label, more) {
  const stroke = COLOURS[key];
  return { key, label, stroke, value, width: 2, points: { show: false, filter: lone, size: 6, fill: stroke }, ...more };
}

/** `align` is -1 for the left bar of a pair, 1 for the right one, and 0 for one alone. */
export function bars(key, label, align) {
  return { key, label, value, fill: COLOURS[key], stroke: COLOURS[key], width: 0, points: { show: false }, paths: uPlot.paths.bars({ align, size: [align ? 0.4 : 0.7, 48] }) };
}

export const meanLine = () => line("mean", "Mean", { fill: `${COLOURS.mean}26` });

export function trend(root, signal) {
  const hidden = { show: false };
  const series = [{}, meanLine()];
  return plot(root, signal, () => ({ height: 44, padding: [4, 4, 4, 4], axes: [hidden, hidden], legend: hidden, cursor: hidden, scales: { y: fromZero }, series }));
}

/** A tick names its day where that differs from the one before it. */
function ticks(splits, stepS) {
  const [time, day, month] = [{ timeStyle: "short" }, { day: "numeric", month: "short" }, { month: "short", year: "numeric" }].map(format);
  return splits.map((seconds, n) => {
    const [ms, beforeMs] = [1000 * seconds, 1000 * splits[n - 1]];
    if (stepS >= DAY_S) return (stepS >= 28 * DAY_S ? month : day).format(ms);
    return n && day.format(ms) === day.format(beforeMs) ? time.format(ms) : `${time.format(ms)}\n${day.format(ms)}`;
  });
}

function periodName(period) {
  if (isDaily([period])) return format({ dateStyle: "medium" }).formatRange(1000 * startOf(period), 1000 * endOf(period) - 1);
  return format({ dateStyle: "medium", timeStyle: "short" }).formatRange(1000 * startOf(period), 1000 * endOf(period));
}

/** `zoom` gets the span that the reader drags over, in milliseconds. */
export function timeChart(root, signal, label, series, zoom) {
  const axis = { stroke: GREY, font: FONT, labelFont: `600 ${FONT}`, labelSize: 20, grid: { stroke: `${GREY}28`, width: 1 }, ticks: { show: false } };
  const coverage = { key: "coverage", label: "Coverage", scale: "share", paths: () => null, points: { show: false }, fill: AMBER, stroke: AMBER };
  coverage.value = (_, share) => (typeof share === "number" ? `${Math.round(100 * share)}%` : "–");
  function select(chart) {
    const { left, width } = chart.select;
    if (width > 8) zoom?.(...[left, left + width].map((x) => 1000 * chart.posToVal(x, "x")));
    chart.setSelect({ width: 0, height: 0 }, false);
  }
  return plot(root, signal, (shown) => ({
    height: 230,
    scales: { y: fromZero, share: { range: [0, 1] } },
    axes: [
      { ...axis, label: "Time", values: (_, splits, __, ___, stepS) => ticks(splits, Math.max(stepS, isDaily(shown()) ? DAY_S : 0)), space: 76, size: 42 },
      { ...axis, label, incrs: WHOLE_NUMBERS, size: 46, values: (_, splits) => splits.map((each) => each.toLocaleString()) },
    ],
    cursor: { y: false, drag: { x: Boolean(zoom), setScale: false }, points: { show: false } },
    hooks: { setSelect: [select] },
    series: [{ label: "Time", value: (_, __, ___, n) => (shown()[n] ? periodName(shown()[n]) : "–") }, ...series, coverage],
  }));
}
