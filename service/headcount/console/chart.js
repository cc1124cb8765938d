// History as uPlot charts. A period that was not observed is a gap in the line.

const [BLUE, ORANGE, GREEN, PURPLE, GREY] = ["#2f86e0", "#e08a2f", "#2ea562", "#a565d8", "#8593a5"];
const fromZero = { range: (_, __, most) => [0, Math.max(4, Math.ceil(1.1 * most))] };

function plot(root, signal, options, keys) {
  const columns = (periods) => [
    periods.map((period) => Date.parse(period.start) / 1000),
    ...keys.map((key) => periods.map((period) => period[key])),
  ];
  const chart = new uPlot({ width: 200, ...options }, columns([]), root);
  const watch = new ResizeObserver(() => chart.setSize({ width: root.clientWidth, height: options.height }));
  watch.observe(root);
  signal.addEventListener("abort", () => {
    watch.disconnect();
    chart.destroy();
  });
  return (periods) => chart.setData(columns(periods));
}

// A period between two gaps has no line, so it gets a dot.
const lone = (chart, series) => {
  const values = chart.data[series];
  return values.flatMap((value, n) => (value !== null && (values[n - 1] ?? values[n + 1] ?? null) === null ? n : []));
};
const line = (label, stroke, more) => ({ label, stroke, width: 2, points: { show: false, filter: lone, size: 6, fill: stroke }, ...more });

export function trend(root, signal) {
  const hidden = { show: false };
  const options = {
    height: 48, padding: [4, 4, 4, 4], axes: [hidden, hidden], legend: hidden, cursor: hidden,
    scales: { y: fromZero },
    series: [{}, line("Mean", BLUE, { fill: `${BLUE}26` })],
  };
  return plot(root, signal, options, ["mean"]);
}

export function historyChart(root, signal) {
  const axis = { stroke: GREY, grid: { stroke: `${GREY}30`, width: 1 }, ticks: { show: false } };
  const flow = { scale: "flow", width: 1.5, dash: [5, 4] };
  const options = {
    height: 220,
    scales: { y: fromZero, flow: fromZero },
    axes: [axis, { ...axis, label: "People", size: 40 }, { ...axis, scale: "flow", side: 1, label: "In and out", size: 40, grid: { show: false } }],
    series: [{}, line("Mean", BLUE, { fill: `${BLUE}26` }), line("Peak", ORANGE), line("In", GREEN, flow), line("Out", PURPLE, flow)],
  };
  return plot(root, signal, options, ["mean", "peak", "in", "out"]);
}
