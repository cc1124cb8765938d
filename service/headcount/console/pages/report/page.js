// The Reports page: the choice of what to report on, which the address holds too.

import { useLayoutEffect, useState } from "preact/hooks";
import { downloadCsv, get } from "../../data/http.js";
import { useList, useLoad } from "../../data/load.js";
import { BROWSER_TIMEZONE, dayAt, daysAfter, daysName, MINUTE_MS } from "../../logic/calendar.js";
import { same, withoutNulls } from "../../logic/lists.js";
import { hoursInWords } from "../../logic/opening-hours.js";
import { ALL_AREAS, PERIODS, problemsIn, SHOWN, STEPS, stepped, subjectsOf } from "../../logic/report-choice.js";
import { joined } from "../../logic/words.js";
import { Button, LoadError, PageHeading, Pending } from "../../ui/basics.js";
import { Choice, TextField } from "../../ui/fields.js";
import { Action, Outcome, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { StoredHours } from "../area/opening-hours.js";
import { Ranking } from "./ranking.js";
import { ReportView } from "./view.js";

/** @import { Options } from "../../data/http.js" */
/** @import { Headline, PageProps, Summary, Values } from "../../types.js" */
/** @import { Days, Subject } from "../../logic/report-choice.js" */

const PERIOD_OPTIONS = [...Object.keys(PERIODS).map((name) => [name, name]), [null, "Other dates"]];
const COMPARISONS = { previous: "The days before", year: "A year before" };

/** @param {PageProps} props */
export function ReportsPage({ query }) {
  const [areas, cameras] = [useList("areas", { everyMs: MINUTE_MS }), useList("cameras")];
  if (!areas.last || !cameras.last) return html`<${Pending} error=${areas.error ?? cameras.error} />`;
  const subjects = subjectsOf(areas.last, cameras.last);
  if (subjects.length) return html`<${Reports} subjects=${subjects} query=${query} />`;
  return html`<h1>Reports</h1><p class="quiet">There is nothing to report on yet. <a href="#/">All cameras</a></p>`;
}

/**
 * The date in a time zone. The component renders again at midnight.
 * @param {string} timezone
 */
function useToday(timezone) {
  const [, setDay] = useState("");
  useLayoutEffect(() => {
    // One long timer would be late after the computer has slept.
    const timer = setInterval(() => setDay(dayAt(Date.now(), timezone)), 1000);
    return () => clearInterval(timer);
  }, [timezone]);
  return dayAt(Date.now(), timezone);
}

/**
 * The dates of a link hold, so that it gives the same report on a later day.
 * @type {(subjects: Subject[], query: URLSearchParams) => Values}
 */
function firstChoice(subjects, query) {
  const { of = subjects[0].of, period, ...given } = Object.fromEntries([...query].filter(([, value]) => value));
  const timezone = subjects.find((each) => each.of === of)?.timezone ?? BROWSER_TIMEZONE;
  const named = Object.hasOwn(PERIODS, period) ? period : "Last 7 days";
  const isNamed = !given.from || (period && same(PERIODS[named](dayAt(Date.now(), timezone)), [given.from, given.to]));
  return { ...given, of, period: isNamed ? named : null };
}

/**
 * The path of what was chosen in the API, with its query.
 * @type {(choice: Values, more?: Values) => string}
 */
function pathOf({ of, show, from, to, compare }, more) {
  const [kind, id, shapeKind, shape] = of.split("/");
  const query = { from, to: daysAfter(to, 1), compare, ...more };
  if (of === ALL_AREAS) return `ranking?${new URLSearchParams({ ...query, by: show })}`;
  return `${kind}/${id}/summary?${new URLSearchParams({ ...query, figure: show, ...(shape && { [shapeKind]: shape }) })}`;
}

/** @type {(choice: Values, options: Options) => Promise<{ areas?: Headline[], summary?: Summary, lastDay?: Summary }>} */
async function loadReport(choice, options) {
  const summary = await get(pathOf(choice), options);
  if (choice.of === ALL_AREAS) return { areas: summary.items };
  const day = summary.days.at(-1)?.day ?? choice.to;
  const lastDay = await get(pathOf({ ...choice, from: day, to: day, compare: "week" }, { step: "hour" }), options);
  return { summary, lastDay };
}

/** @param {{ subjects: Subject[], query: URLSearchParams }} props */
function Reports({ subjects, query }) {
  const [choice, setChoice] = useState(() => firstChoice(subjects, query));
  // Only the service knows its own time zone.
  const [reportedZone, setReportedZone] = useState(BROWSER_TIMEZONE);
  const form = useForm();
  const { of, period } = choice;
  const subject = subjects.find((each) => each.of === of);
  const show = subject?.keys.find((key) => key === choice.show) ?? subject?.keys[0];
  const compare = Object.hasOwn(COMPARISONS, choice.compare) ? choice.compare : "previous";
  const timezone = subject?.timezone ?? reportedZone;
  const today = useToday(timezone);
  const [from, to] = period ? PERIODS[period](today) : [choice.from, choice.to];
  /** @type {Values} */
  const values = { of, show, period, from, to, compare };
  const problems = problemsIn(values);
  if (!subject) problems.of = "This is not here, or has been deleted. Choose another.";
  const isValid = !Object.keys(problems).length;

  const address = `#/reports?${new URLSearchParams(withoutNulls(values))}`;
  useLayoutEffect(() => {
    if (isValid) history.replaceState(null, "", address);
  }, [address, isValid]);

  const report = useLoad(isValid ? pathOf(values) : null, {
    everyMs: MINUTE_MS,
    patienceMs: 2 * MINUTE_MS,
    load: (options) => loadReport(values, options),
  });
  const loadedZone = report.value?.summary?.timezone;
  useLayoutEffect(() => {
    if (loadedZone) setReportedZone(loadedZone);
  }, [loadedZone]);

  /** @param {Values} changes */
  const choose = (changes) =>
    setChoice({
      ...values,
      ...changes,
      ...(changes.of && { show: null }),
      ...(("from" in changes || "to" in changes) && { period: null }),
    });
  /** @param {string} name */
  const field = (name) => ({
    value: values[name] ?? null,
    problem: problems[name],
    onChange: (/** @type {unknown} */ value) => choose({ [name]: value }),
  });
  /** @type {(label: string, path: () => string) => unknown} */
  const download = (label, path) =>
    html`<${Action} disabled=${!isValid} form=${form} run=${() => downloadCsv(path())}>${label}<//>`;
  const { areas, summary, lastDay } = (!report.error && report.last) || {};
  const isRanking = of === ALL_AREAS;
  const view = () => html`
    <div><h2>${subject?.name}</h2><p class="quiet">${joined([daysName(from, to), !isRanking && captionOf(report.value?.summary)])}</p></div>
    ${subject?.area && html`<${StoredHours} area=${subject.area} />`}
    <${LoadError} error=${report.error} />
    ${isRanking && areas && html`<${Ranking} areas=${areas} shown=${show} compare=${compare} isBusy=${!report.value} />`}
    ${!isRanking && summary && html`<${ReportView} summary=${summary} lastDay=${lastDay} today=${today} isBusy=${!report.value} onZoom=${choose} />`}
  `;
  return html`
    <${PageHeading} title="Reports">
      <div class="row tools">
        ${download("Download CSV", () => pathOf(values))}
        ${!isRanking && download("CSV by hour", () => pathOf(values, { step: "hour" }))}
        ${download("CSV of all, by day", () => `report?${new URLSearchParams({ step: "day", from, to: daysAfter(to, 1), timezone })}`)}
        <${Button} onClick=${() => print()}>Print<//>
      </div>
    <//>
    <section class="card controls">
      <div class="fields">
        <${Choice} label="Report on" options=${subjects.map((each) => [each.of, each.name])} ...${field("of")} />
        <${Choice} label="Show" options=${subject?.keys.map((key) => [key, SHOWN[key]]) ?? []} ...${field("show")} />
        <${Choice} label="Period" options=${PERIOD_OPTIONS} ...${field("period")} />
        <${TextField} label="From" type="date" ...${field("from")} />
        <${TextField} label="To" type="date" ...${field("to")} />
        <${Choice} label="Compare with" options=${Object.entries(COMPARISONS)} ...${field("compare")} />
      </div>
      ${isValid && html`<${Steps} days=${[from, to]} today=${today} onStep=${choose} />`}
    </section>
    <${Outcome} form=${form} />
    ${isValid && view()}
  `;
}

/** @param {{ days: Days, today: string, onStep: (days: Values) => void }} props */
function Steps({ days, today, onStep }) {
  /** @param {Days} next */
  const go = ([from, to]) => onStep({ from, to });
  const steps = Object.entries(STEPS).map(([name, around]) => {
    const next = around([days[1], today].sort()[0]);
    return html`<${Button} aria-pressed=${same(next, days)} onClick=${() => go(next)}>${name}<//>`;
  });
  return html`
    <div class="row" role="group" aria-label="Step through the days">
      <${Button} onClick=${() => go(stepped(days, -1))}>Earlier<//>
      ${steps}
      <${Button} disabled=${days[1] >= today} onClick=${() => go(stepped(days, 1))}>Later<//>
    </div>
  `;
}

/** @param {Summary} [summary] */
const captionOf = (summary) =>
  summary && joined([hoursInWords(summary.opening_hours), `time zone ${summary.timezone}`]);
