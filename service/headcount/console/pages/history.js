// The card with the history of a camera or an area: its charts, the choice of what they show, and its CSV.

import { useState } from "preact/hooks";
import { downloadCsv, list } from "../data/http.js";
import { LONG_PATIENCE_MS, useLoad } from "../data/load.js";
import { BROWSER_TIMEZONE, DAY_MS, HOUR_MS } from "../logic/calendar.js";
import { total } from "../logic/lists.js";
import { bounded, isKnown, isLow, outageS, scaled, stepFor, withDoubts } from "../logic/periods.js";
import { duration, joined, moment, sentence, title } from "../logic/words.js";
import { Button, Card, LoadError } from "../ui/basics.js";
import { BLUE, bars, line, MEAN, TimeChart } from "../ui/chart.js";
import { Choice } from "../ui/fields.js";
import { Action, Outcome, useForm } from "../ui/form.js";
import { html } from "../ui/html.js";

/** @import { Area, Camera, Period } from "../types.js" */
/** @import { Span } from "../logic/periods.js" */

/** @param {number} ms */
const ago = (ms) => () => Date.now() - ms;
/** Each gives the moment at which it begins. @type {Record<string, () => number>} */
export const SPANS = {
  "Last hour": ago(HOUR_MS),
  Today: () => new Date().setHours(0, 0, 0, 0),
  "Last day": ago(DAY_MS),
  "Last week": ago(7 * DAY_MS),
  "Last 30 days": ago(30 * DAY_MS),
  "Last year": ago(365 * DAY_MS),
};
export const SPAN_OPTIONS = Object.keys(SPANS).map((name) => [name, name]);
const SLATE = "#8593a5";
const COUNTS = [MEAN, line("peak", "Peak", SLATE)];
const FLOW = [bars("in", "In", "#22a06b", -1), bars("out", "Out", "#a565d8", 1)];
const VISITS = [line("median_dwell_s", "Median", BLUE, { width: 2 }), line("p90_dwell_s", "9 in 10 within", SLATE)];
/** @type {Period[]} */
const NONE = [];

/** @param {{ path: string, owner: Camera | Area }} props */
export function History({ path, owner }) {
  const [spanName, setSpanName] = useState("Last hour");
  const [zoomed, setZoomed] = useState(/** @type {Span | null} */ (null));
  const [chosenShape, setShape] = useState(/** @type {string | null} */ (null));
  const form = useForm();
  const camera = "lines" in owner ? owner : null;
  const shapes = /** @type {const} */ (["line", "zone"]).flatMap((kind) =>
    (camera?.[`${kind}s`] ?? []).map((each) => [`&${kind}=${each.id}`, title(each)]),
  );
  const shape = shapes.some(([query]) => query === chosenShape) ? chosenShape : null;

  /** @returns {Span} */
  const span = () => zoomed ?? [SPANS[spanName](), Date.now()];
  // Zooming asks anew, so that days open into hours and hours into minutes.
  function query() {
    const [from, to] = span().map((ms) => new Date(ms).toISOString());
    const asked = { step: stepFor(span(), Date.now()), from, ...(zoomed && { to }), timezone: BROWSER_TIMEZONE };
    return `${path}/history?${new URLSearchParams(asked)}${shape ?? ""}`;
  }
  const history = useLoad(`${spanName} ${zoomed} ${shape}`, {
    everyMs: 10_000,
    patienceMs: LONG_PATIENCE_MS,
    load: async (options) => withDoubts(await list(query(), options), Date.now()),
  });
  const periods = history.last ?? NONE;

  /** @param {string} name */
  function choose(name) {
    setSpanName(name);
    setZoomed(null);
  }
  /** @param {number} factor */
  const scale = (factor) => () => setZoomed(scaled(span(), factor, Date.now()));
  const controls = html`
    <div class="row inline">
      ${camera && html`<${Choice} label="Of" options=${[[null, "Whole picture"], ...shapes]} value=${shape} onChange=${setShape} />`}
      <${Choice} label="Period" options=${SPAN_OPTIONS} value=${spanName} onChange=${choose} />
      <div class="row tools">
        <${Button} onClick=${scale(1 / 2)}>Zoom in<//>
        <${Button} onClick=${scale(2)}>Zoom out<//>
        ${zoomed && html`<${Button} onClick=${() => setZoomed(null)}>Reset zoom<//>`}
        <${Action} form=${form} run=${() => downloadCsv(query())}>Download CSV<//>
        <a class="button" href="#/reports?of=${path}">Report</a>
      </div>
    </div>
  `;

  const crossed = "lines" in owner ? owner.lines : owner.doors;
  const hasFlow = Boolean(shape || crossed.length) || periods.some((period) => period.in || period.out);
  const chart = { periods, onZoom: (/** @type {Span} */ dragged) => setZoomed(bounded(dragged, Date.now())) };
  const hasVisits = periods.some((period) => period.median_dwell_s);
  return html`
    <${Card} title="History" actions=${controls}>
      <${Summary} periods=${periods} hasFlow=${hasFlow} />
      <div class="grid even charts">
        ${!shape?.startsWith("&line") && html`<${TimeChart} label="People" series=${COUNTS} ...${chart} />`}
        ${hasFlow && html`<${TimeChart} label="People in and out" series=${FLOW} ...${chart} />`}
        ${hasVisits && html`<${TimeChart} label="Seconds a visit" series=${VISITS} ...${chart} />`}
      </div>
      <${Caveats} periods=${periods} />
      <${LoadError} error=${history.error} />
      <${Outcome} form=${form} />
    <//>
  `;
}

/** @param {{ periods: Period[], hasFlow: boolean }} props */
function Summary({ periods, hasFlow }) {
  const seen = periods.filter((period) => period.observed_s > 0);
  if (!seen.length) return periods.length > 0 && html`<p class="quiet">Nothing was observed in this period.</p>`;
  /** @param {"in" | "out"} way */
  const sum = (way) => `${total(seen, (period) => period[way] ?? 0).toLocaleString()} ${way}`;
  const staff = total(seen, (period) => period.staff ?? 0);
  const peak = isKnown(seen, "peak") && `at most ${Math.max(...seen.map((period) => period.peak ?? 0))} at once`;
  const text = joined(
    [hasFlow && sum("in"), hasFlow && sum("out"), staff && `${staff.toLocaleString()} by staff`, peak],
    ", ",
  );
  const last = periods[periods.length - 1];
  const [from, to] = [periods[0].start, Math.min(Date.now(), Date.parse(last.start) + 1000 * last.length_s)].map(
    moment,
  );
  return text && html`<p><b>${sentence(text).slice(0, -1)}</b><span class="quiet"> from ${from} to ${to}</span></p>`;
}

/** @param {{ periods: (Period & { doubt?: unknown })[] }} props */
function Caveats({ periods }) {
  const missingS = total(periods, (period) => (period.doubt ? outageS(period, Date.now()) : 0));
  const outage = `In the grey periods, results are missing for ${duration(missingS)} in all, so the figures lack whoever came then.`;
  const low = "In the amber periods coverage was low: many frames were not analysed, so people may have been missed.";
  return html`
    <p class="quiet">${missingS > 0 && periods.some((period) => period.observed_s > 0) && outage}</p>
    <p class="warning">${periods.some(isLow) && low}</p>
  `;
}
