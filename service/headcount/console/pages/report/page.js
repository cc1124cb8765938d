// The Reports page: the choice of what to report on, which the address holds too.

import { useLayoutEffect, useState } from "preact/hooks";
import { downloadCsv } from "../../data/http.js";
import { useList, useLoad } from "../../data/load.js";
import {
  BROWSER_TIMEZONE,
  dayAt,
  daysAfter,
  daysName,
  MINUTE_MS,
  timeName,
  WEEKDAYS,
  weekdayName,
} from "../../logic/calendar.js";
import { withoutNulls } from "../../logic/lists.js";
import { PERIODS, problemsIn, SHOWN, subjectsOf } from "../../logic/report-choice.js";
import { joined, listed } from "../../logic/words.js";
import { Button, LoadError, PageHeading, Pending } from "../../ui/basics.js";
import { Choice, TextField, WeekdaysField } from "../../ui/fields.js";
import { Action, Outcome, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { downloadRows, loadReport } from "./load.js";
import { ReportView } from "./view.js";

/** @import { PageProps, Values } from "../../types.js" */
/** @import { Subject } from "../../logic/report-choice.js" */
/** @import { Wanted } from "./load.js" */

const PERIOD_OPTIONS = [...Object.keys(PERIODS).map((name) => [name, name]), [null, "Other dates"]];

/** @param {PageProps} props */
export function ReportsPage({ query }) {
  const [areas, cameras] = [useList("areas"), useList("cameras")];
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
 * Opening hours are remembered for each camera and area.
 * @param {string} of
 */
const memoryOf = (of) => `headcount-opening-hours-1:${of.split("/", 2).join("/")}`;

/** @type {(of: string) => Values} */
const recalled = (of) => ({
  of,
  show: null,
  opens: null,
  closes: null,
  weekdays: null,
  ...JSON.parse(localStorage.getItem(memoryOf(of)) ?? "{}"),
});

/** @type {(subjects: Subject[], query: URLSearchParams) => Values} */
function firstChoice(subjects, query) {
  const { of, period, weekdays, ...given } = Object.fromEntries([...query].filter(([, value]) => value));
  return {
    ...recalled((subjects.find((each) => each.of === of) ?? subjects[0]).of),
    ...given,
    period: Object.hasOwn(PERIODS, period) ? period : given.from ? null : "Last 7 days",
    ...(weekdays && { weekdays: WEEKDAYS.filter((day) => weekdays.split(",").includes(day)) }),
  };
}

/** @param {{ subjects: Subject[], query: URLSearchParams }} props */
function Reports({ subjects, query }) {
  const [choice, setChoice] = useState(() => firstChoice(subjects, query));
  const form = useForm();
  const { of, period, opens, closes, weekdays } = choice;
  const subject = subjects.find((each) => each.of === of) ?? subjects[0];
  const show = subject.keys.find((key) => key === choice.show) ?? subject.keys[0];
  const timezone = subject.timezone ?? BROWSER_TIMEZONE;
  const today = useToday(timezone);
  const [from, to] = period ? PERIODS[period](today) : [choice.from, choice.to];
  /** @type {Values} */
  const values = { of, show, period, from, to, opens, closes, weekdays };
  const problems = problemsIn(values);
  const isValid = !Object.keys(problems).length;

  const address = `#/reports?${new URLSearchParams(withoutNulls(period ? { ...values, from: null, to: null } : values))}`;
  useLayoutEffect(() => {
    if (isValid) history.replaceState(null, "", address);
  }, [address, isValid]);

  /** @type {Wanted} */
  const wanted = { of, from, to, opens, closes, weekdays: weekdays ?? WEEKDAYS, timezone, today };
  const report = useLoad(isValid ? JSON.stringify(wanted) : null, {
    everyMs: MINUTE_MS,
    patienceMs: 2 * MINUTE_MS,
    load: (options) => loadReport(wanted, options),
  });

  /** @param {Values} changes */
  function choose(changes) {
    const next = { ...values, ...changes };
    if ("opens" in changes || "closes" in changes || "weekdays" in changes) {
      localStorage.setItem(
        memoryOf(of),
        JSON.stringify({ opens: next.opens, closes: next.closes, weekdays: next.weekdays }),
      );
    }
    setChoice({
      ...next,
      ...(changes.of && recalled(changes.of)),
      ...(("from" in changes || "to" in changes) && { period: null }),
    });
  }
  /** @param {string} name */
  const field = (name) => ({
    value: values[name],
    problem: problems[name],
    onChange: (/** @type {unknown} */ value) => choose({ [name]: value }),
  });
  const downloadAll = () =>
    downloadCsv(`report?${new URLSearchParams({ step: "day", from, to: daysAfter(to, 1), timezone })}`);
  const view = html`
    <div><h2>${subject.name}</h2><p class="quiet">${isValid && captionOf(wanted)}</p></div>
    <${LoadError} error=${report.error} />
    ${report.last && !report.error && html`<${ReportView} report=${report.last} shown=${show} isBusy=${!report.value} onZoom=${choose} />`}
  `;
  return html`
    <${PageHeading} title="Reports">
      <div class="row tools">
        <${Button} disabled=${!report.value} onClick=${() => report.value && downloadRows(report.value)}>Download CSV<//>
        <${Action} disabled=${!isValid} form=${form} run=${downloadAll}>CSV of all, by day<//>
        <${Button} onClick=${() => print()}>Print<//>
      </div>
    <//>
    <section class="card controls">
      <div class="fields">
        <${Choice} label="Report on" options=${subjects.map((each) => [each.of, each.name])} ...${field("of")} />
        <${Choice} label="Show" options=${subject.keys.map((key) => [key, SHOWN[key]])} ...${field("show")} />
        <${Choice} label="Period" options=${PERIOD_OPTIONS} ...${field("period")} />
        <${TextField} label="From" type="date" ...${field("from")} />
        <${TextField} label="To" type="date" ...${field("to")} />
      </div>
      <div class="row hours">
        <${TextField} label="Opens" type="time" step="900" ...${field("opens")} />
        <${TextField} label="Closes" type="time" step="900" ...${field("closes")} />
        <${WeekdaysField} label="Open on" ...${field("weekdays")} />
      </div>
    </section>
    <${Outcome} form=${form} />
    ${isValid && view}
  `;
}

/** @param {Wanted} wanted */
const captionOf = ({ from, to, opens, closes, weekdays, timezone }) =>
  joined([
    daysName(from, to),
    (opens || closes) && `open from ${timeName(opens ?? "00:00")} to ${timeName(closes ?? "00:00")}`,
    weekdays.length < WEEKDAYS.length && listed(weekdays.map(weekdayName)),
    `time zone ${timezone}`,
  ]);
