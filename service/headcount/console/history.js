// A camera's history: the chart, what it shows, and its CSV.

import { call, repeat, request, timezone } from "./api.js";
import { historyChart } from "./chart.js";
import { attempt, button, choice, fill, h, title } from "./dom.js";

const SPANS = { "Last hour": ["minute", 1], "Last day": ["hour", 24], "Last week": ["hour", 168], "Last 30 days": ["day", 720], "Last year": ["day", 8760] };

/** Gives the panel, and a function that takes the camera's settings whenever they change. */
export function historyPanel(id, signal) {
  const span = choice("Period", "span", Object.keys(SPANS).map((text) => [text, text]));
  const [subject, chart, problem] = [h("div"), h("div"), h("p.problem")];
  const chosen = (control) => control.querySelector("select")?.value;
  const draw = historyChart(chart, signal);

  function path() {
    const [step, hours] = SPANS[chosen(span)];
    const from = new Date(Date.now() - hours * 3_600_000).toISOString();
    return `cameras/${id}/history?${new URLSearchParams({ step, from, timezone })}&${chosen(subject) ?? ""}`;
  }

  async function download() {
    const reply = await request(`${path()}&format=csv`);
    const href = URL.createObjectURL(await reply.blob());
    h("a", { href, download: reply.headers.get("Content-Disposition").split('"')[1] }).click();
    URL.revokeObjectURL(href);
  }

  const load = () => attempt(problem, async () => draw((await call(path())).items));
  const controls = h(".row", { onchange: load }, h("h2.grow", "History"), subject, span, button("Download CSV", () => attempt(problem, download)));
  repeat(signal, 10_000, load);

  function offer({ zones, lines }) {
    const of = (kind, shapes) => shapes.map((shape) => [`${kind}=${shape.id}`, title(shape)]);
    fill(subject, choice("Of", "of", [["", "Whole picture"], ...of("zone", zones), ...of("line", lines)], chosen(subject)));
  }
  return [h("section.card", controls, chart, problem), offer];
}
