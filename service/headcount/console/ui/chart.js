// Periods as uPlot charts. One with an outage is shaded grey, and one with low coverage amber.

import { useLayoutEffect, useRef } from "preact/hooks";
import { percent } from "../logic/words.js";
import { html } from "./html.js";
import { useWidth } from "./size.js";

/** @import Plot from "uplot" */
/** @import { Doubt, Values } from "../types.js" */
/** @import { Span } from "../logic/periods.js" */
/** @typedef {{ start: string, length_s: number, doubt: Doubt } & Values} Charted */
/** @typedef {Plot.Series & { key: string }} Series `key` is the figure of a period that it shows */

export const BLUE = "#2f86e0";
export const GREY = "#7c8a9c";
const AMBER = "#f0a03238";
const SHADES = { low: AMBER, gap: `${GREY}30`, running: "#0000", new: "#0000" };
const FONT = "12px system-ui, sans-serif";
const grid = { stroke: `${GREY}28`, width: 1 };
export const AXIS = { stroke: GREY, font: FONT, labelFont: `600 ${FONT}`, labelSize: 20, grid, ticks: { show: false } };
const HOUR_S = 3600;
const DAY_S = 86_400;
const WHOLE_NUMBERS = [0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((each) => each * 10 ** power));
/** @type {Plot.Scale} */
export const FROM_ZERO = { range: (_plot, _least, most) => [0, Math.max(4, Math.ceil(1.1 * most))] };

/** @param {Charted} period */
const startOf = (period) => Date.parse(period.start) / 1000;
/** @param {Charted} period */
const endOf = (period) => startOf(period) + period.length_s;
/** @param {Charted | undefined} period */
const isDay = (period) => (period?.length_s ?? 0) > 2 * HOUR_S;
/** @param {Intl.DateTimeFormatOptions} options */
const format = (options) => new Intl.DateTimeFormat(undefined, options);

/** @type {Plot.Series.Value} */
const value = (_plot, number) => number?.toLocaleString(undefined, { maximumFractionDigits: 2 }) ?? "–";

/**
 * A period between two gaps has no line, so it gets a dot.
 * @type {Plot.Series.Points.Filter}
 */
const lonePoints = (plot, series) => {
  const values = [...plot.data[series]];
  return values.flatMap((each, n) => (each !== null && (values[n - 1] ?? values[n + 1] ?? null) === null ? n : []));
};

/** @type {(key: string, label: string, stroke: string, more?: Plot.Series) => Series} */
export const line = (key, label, stroke, more) => ({
  key,
  label,
  stroke,
  value,
  width: 1.5,
  points: { show: false, filter: lonePoints, size: 6, fill: stroke },
  ...more,
});

/**
 * `align` is -1 for the left bar of a pair, 1 for the right one, and 0 for one alone.
 * @type {(key: string, label: string, fill: string, align: -1 | 0 | 1) => Series}
 */
export const bars = (key, label, fill, align) => ({
  key,
  label,
  value,
  fill,
  stroke: fill,
  width: 0,
  points: { show: false },
  paths: uPlot.paths.bars?.({ align, size: [align ? 0.4 : 0.7, 48] }),
});

export const MEAN = line("mean", "Mean", BLUE, { width: 2, fill: `${BLUE}26` });

/** @type {Series} */
const COVERAGE = {
  key: "coverage",
  label: "Coverage",
  scale: "share",
  paths: () => null,
  points: { show: false },
  fill: AMBER,
  stroke: AMBER,
  value: (_plot, share) => percent(share ?? null),
};

/**
 * Keeps a plot in step with its periods and its width, and gives the ref of the element that holds it.
 * @param {Charted[]} periods
 * @param {Series[]} series
 * @param {(shown: { current: Charted[] }) => Omit<Plot.Options, "width">} optionsOf is called once
 */
function usePlot(periods, series, optionsOf) {
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  const plot = useRef(/** @type {Plot | null} */ (null));
  const shown = useRef(periods);
  const width = useWidth(root);

  useLayoutEffect(() => {
    const { scales, hooks, ...options } = optionsOf(shown);
    const all = () => shown.current;
    /** @type {Plot.Scale} */
    const x = { range: () => (all().length ? [startOf(all()[0]), endOf(all()[all().length - 1])] : [null, null]) };
    const made = new uPlot(
      {
        ...options,
        width: root.current?.clientWidth || 100,
        scales: { x, y: FROM_ZERO, ...scales },
        hooks: { ...hooks, drawClear: [(each) => shade(each, all())] },
      },
      [[], ...series.map(() => [])],
      root.current ?? undefined,
    );
    nameDaysAtNoon(made, all);
    plot.current = made;
    return () => made.destroy();
  }, []);
  useLayoutEffect(() => {
    shown.current = periods;
    const middles = periods.map((period) => startOf(period) + period.length_s / 2);
    plot.current?.setData([middles, ...series.map(({ key }) => periods.map((period) => period[key] ?? null))]);
  }, [periods]);
  useLayoutEffect(() => {
    if (width && width !== plot.current?.width) plot.current?.setSize({ width, height: plot.current.height });
  }, [width]);
  return root;
}

/**
 * A day is named under its middle, where its figure is, and not at the midnight before it.
 * @type {(plot: Plot, shown: () => Charted[]) => void}
 */
function nameDaysAtNoon(plot, shown) {
  const usual = plot.axes[0].splits;
  if (typeof usual !== "function") return;
  plot.axes[0].splits = (...given) => {
    const [splits, last] = [usual(...given), shown().at(-1)];
    if (!last || !isDay(last)) return splits;
    const midnights = splits.filter((seconds) => !new Date(1000 * seconds).getHours());
    return midnights.map((seconds) => seconds + DAY_S / 2).filter((seconds) => seconds < endOf(last));
  };
}

/** @type {(plot: Plot, periods: Charted[]) => void} */
function shade(plot, periods) {
  plot.ctx.save();
  for (const period of periods) {
    if (!period.doubt) continue;
    plot.ctx.fillStyle = SHADES[period.doubt];
    const [left, right] = [startOf(period), endOf(period)].map((each) => Math.round(plot.valToPos(each, "x", true)));
    plot.ctx.fillRect(left, plot.bbox.top, Math.max(1, right - left), plot.bbox.height);
  }
  plot.ctx.restore();
}

/**
 * A tick names its day where that differs from the one before it.
 * @type {(splits: number[], stepS: number) => string[]}
 */
function tickNames(splits, stepS) {
  const time = format({ timeStyle: "short" });
  const day = format({ day: "numeric", month: "short" });
  const month = format({ month: "short", year: "numeric" });
  return splits.map((seconds, n) => {
    const ms = 1000 * seconds;
    if (stepS >= DAY_S) return (stepS >= 28 * DAY_S ? month : day).format(ms);
    const isSameDay = n > 0 && day.format(ms) === day.format(1000 * splits[n - 1]);
    return isSameDay ? time.format(ms) : `${time.format(ms)}\n${day.format(ms)}`;
  });
}

/** @param {Charted | undefined} period */
function periodName(period) {
  if (!period) return "–";
  const [from, to] = [1000 * startOf(period), 1000 * endOf(period)];
  if (isDay(period)) return format({ dateStyle: "medium" }).formatRange(from, to - 1);
  return format({ dateStyle: "medium", timeStyle: "short" }).formatRange(from, to);
}

/**
 * A small chart of the mean, with no axes.
 * @param {{ periods: Charted[], label: string }} props
 */
export function Trend({ periods, label }) {
  const hidden = { show: false };
  const root = usePlot(periods, [MEAN], () => ({
    height: 44,
    padding: [4, 4, 4, 4],
    axes: [hidden, hidden],
    legend: hidden,
    cursor: hidden,
    series: [{}, MEAN],
  }));
  return html`<div ref=${root} class="grow" role="img" aria-label=${label} />`;
}

/**
 * `onZoom` gets the span that the reader drags over. The arrow keys step through the periods, as a pointer would.
 * @param {{ periods: Charted[], label: string, series: Series[], onZoom?: (span: Span) => void }} props
 */
export function TimeChart({ periods, label, series, onZoom }) {
  const zoom = useRef(onZoom);
  zoom.current = onZoom;
  const plot = useRef(/** @type {Plot | null} */ (null));

  /** @param {Plot} selected */
  function select(selected) {
    const { left, width } = selected.select;
    if (width > 8) zoom.current?.([1000 * selected.posToVal(left, "x"), 1000 * selected.posToVal(left + width, "x")]);
    selected.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  }

  /** @param {KeyboardEvent} event */
  function step(event) {
    const [way, chart] = [{ ArrowLeft: -1, ArrowRight: 1 }[event.key], plot.current];
    if (!way || !chart || !periods.length) return;
    event.preventDefault();
    const index = ((chart.cursor.idx ?? (way > 0 ? -1 : 0)) + way + periods.length) % periods.length;
    chart.setCursor({ left: chart.valToPos(chart.data[0][index], "x"), top: 0 });
  }

  const root = usePlot(periods, [...series, COVERAGE], (shown) => ({
    height: 230,
    scales: { share: { range: [0, 1] } },
    axes: [
      {
        ...AXIS,
        label: "Time",
        space: 76,
        size: 42,
        values: (_plot, splits, _axis, _space, stepS) =>
          tickNames(splits, Math.max(stepS, isDay(shown.current[0]) ? DAY_S : 0)),
      },
      { ...AXIS, label, incrs: WHOLE_NUMBERS, size: 46, values: (_plot, all) => all.map((n) => n.toLocaleString()) },
    ],
    cursor: { y: false, drag: { x: Boolean(onZoom), setScale: false }, points: { show: false } },
    hooks: { setSelect: [select], init: [(made) => Object.assign(plot, { current: made })] },
    series: [
      { label: "Time", value: (_plot, _time, _series, n) => periodName(shown.current[n ?? -1]) },
      ...series,
      COVERAGE,
    ],
  }));
  return html`<div ref=${root} class="chart" role="group" aria-label="Chart: ${label}" tabindex="0" onKeyDown=${step} />`;
}
