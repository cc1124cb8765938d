// The card of the reports that an area sends.

import { useState } from "preact/hooks";
import { send } from "../../data/http.js";
import { change } from "../../data/save.js";
import { useAccess } from "../../data/session.js";
import { timeName } from "../../logic/calendar.js";
import { InputError } from "../../logic/errors.js";
import { same } from "../../logic/lists.js";
import { Button, Card } from "../../ui/basics.js";
import { confirmed } from "../../ui/dialog.js";
import { Choice, TextField } from "../../ui/fields.js";
import { Action, Form, FormButtons, Outcome, Slot, useForm, useSlot } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { NotifyField, SentTo, useDestinations } from "../destinations.js";

/** @import { Area, SentReport } from "../../types.js" */

/** @type {Record<string, { name: string, when: string }>} */
const PERIODS = {
  week: { name: "Weekly report", when: "On Mondays" },
  day: { name: "Daily report", when: "After each open day" },
  month: { name: "Monthly report", when: "On the 1st" },
};

/** @param {{ path: string, area: Area }} props */
export function SentReports({ path, area }) {
  const { write, mayChange } = useAccess();
  /** @type {import("../../ui/form.js").SlotState<{ every?: string }>} */
  const slot = useSlot();
  const actions = useForm();
  const destinations = useDestinations();

  /** @param {SentReport} report */
  async function sendNow({ every, notify }) {
    actions.tell("Sending…");
    const tries = notify.map((id) => send("POST", `destinations/${id}/test`, { area: area.id, every }));
    await Promise.all(tries);
    return `The last ${every}'s report was sent.`;
  }
  /** @param {SentReport} report */
  async function remove({ every }) {
    if (!(await confirmed(`Delete the ${PERIODS[every].name.toLowerCase()}?`, []))) return;
    await change(path, (/** @type {Area} */ { reports }) => ({ reports: reports.filter((r) => r.every !== every) }));
  }
  /** @param {SentReport} report */
  const buttons = (report) => html`
    <${Button} onClick=${() => slot.open({ every: report.every })}>Edit<//>
    <${Action} form=${actions} run=${() => remove(report)}>Delete<//>
  `;
  const rows = area.reports.map(
    (report) => html`
      <div key=${report.every} class="row sent-report">
        <div class="grow">
          <b>${PERIODS[report.every].name}</b>
          <p class="quiet">${PERIODS[report.every].when} at ${timeName(report.at)}.</p>
          <${SentTo} ids=${report.notify} destinations=${destinations} />
        </div>
        ${write && html`<${Action} form=${actions} run=${() => sendNow(report)}>Send now<//>`}
        ${mayChange(area) && buttons(report)}
      </div>
    `,
  );
  const mayAdd = mayChange(area) && rows.length < Object.keys(PERIODS).length;
  const form = html`<${ReportForm} path=${path} area=${area} every=${slot.subject?.every} onClose=${slot.close} />`;
  return html`
    <${Card} title="Sent reports" actions=${mayAdd && html`<${Button} onClick=${() => slot.open({})}>New report<//>`}>
      ${rows.length ? html`<div class="rows">${rows}</div>` : html`<p class="quiet">No report is sent.</p>`}
      <${Outcome} form=${actions} />
      ${mayChange(area) && html`<${Slot} slot=${slot}>${form}<//>`}
    <//>
  `;
}

/** @param {{ path: string, area: Area, every?: string, onClose: () => void }} props */
function ReportForm({ path, area, every, onClose }) {
  const [free] = useState(Object.keys(PERIODS).filter((each) => !area.reports.some((r) => r.every === each)));
  const form = useForm(area.reports.find((each) => each.every === every) ?? { every: every ?? free[0], at: "07:00" });

  async function save() {
    if (!form.get("notify")?.length) throw new InputError({ notify: "Choose at least one." });
    await change(path, (/** @type {Area} */ { reports }) => {
      const stored = reports.find((each) => each.every === form.get("every"));
      if (stored && !every && !same(stored, { ...stored, ...form.given })) {
        throw new InputError({ every: "Someone else has just added this report. Cancel, and edit theirs." });
      }
      if (!stored) return { reports: [...reports, { every, ...form.given }] };
      const edited = { ...stored, ...(every && form.changesTo(stored)) };
      return { reports: reports.map((each) => (each === stored ? edited : each)) };
    });
    onClose();
  }
  const periods = free.map((each) => [each, PERIODS[each].name]);
  return html`
    <${Form} form=${form} onSubmit=${save}>
      <div class="fields">
        ${!every && html`<${Choice} label="Report" name="every" options=${periods} />`}
        <${TextField} label="Send at" name="at" type="time" required hint="On the next day, in the area's time zone." />
      </div>
      <${NotifyField} />
      <${FormButtons} submit=${every ? "Save report" : "Add report"} onCancel=${onClose} />
    <//>
  `;
}
