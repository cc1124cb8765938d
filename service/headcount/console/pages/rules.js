// The card that lists, adds, edits and deletes the alert rules of a camera or an area.

import { useRef, useState } from "preact/hooks";
import { change } from "../data/save.js";
import { useAccess } from "../data/session.js";
import { describeRule, linesOf, MEASURES, SEVERITIES, zonesOf } from "../logic/alerts.js";
import { BROWSER_TIMEZONE } from "../logic/calendar.js";
import { randomEnding, withItem } from "../logic/items.js";
import { quoted, title } from "../logic/words.js";
import { Button, Card, Folded, Status } from "../ui/basics.js";
import { confirmed } from "../ui/dialog.js";
import { Choice, HoursField, NameField, NumberField, TimezoneField, Toggle, WeekdaysField } from "../ui/fields.js";
import { Action, Form, FormButtons, Outcome, Slot, useForm, useSlot } from "../ui/form.js";
import { html } from "../ui/html.js";
import { NotifyField, SentTo, useDestinations } from "./destinations.js";

/** @import { Area, Camera, Rule } from "../types.js" */

const NEW_RULE = { measure: "count", for_s: 5, severity: "warning" };
const WHEN = [
  [null, "Open or closed"],
  ["open", "Open"],
  ["closed", "Closed"],
];
const MEASURE_OPTIONS = Object.entries(MEASURES).map(([measure, { label }]) => [measure, label]);
const DIRECTIONS = Object.entries({ in: "In", out: "Out" });

/** @param {{ path: string, owner: Camera | Area }} props */
export function Rules({ path, owner }) {
  const editable = useAccess().mayChange(owner);
  /** @type {import("../ui/form.js").SlotState<{ id?: string }>} */
  const slot = useSlot();
  const deleting = useForm();
  const destinations = useDestinations();

  /** @param {Rule} rule */
  async function remove(rule) {
    const question = rule.name ? `Delete the alert ${quoted(rule.name)}?` : "Delete this alert?";
    if (!(await confirmed(question, [describeRule(rule, zonesOf(owner), linesOf(owner))]))) return;
    await change(path, (/** @type {Camera} */ { alerts }) => ({ alerts: alerts.filter(({ id }) => id !== rule.id) }));
  }
  /** @param {Rule} rule */
  const buttons = (rule) => html`
    <${Button} onClick=${() => slot.open({ id: rule.id })}>Edit<//>
    <${Action} form=${deleting} run=${() => remove(rule)}>Delete<//>
  `;
  const rows = owner.alerts.map(
    (rule) => html`
      <div key=${rule.id} class="row rule">
        <div class="grow">
          <b>${rule.name}</b><p class="quiet">${describeRule(rule, zonesOf(owner), linesOf(owner))}</p>
          <p class="quiet">${rule.keep_pictures ? "It keeps pictures." : null}</p>
          <${SentTo} ids=${rule.notify} destinations=${destinations} />
        </div>
        <${Status} word=${rule.severity} />
        ${editable && buttons(rule)}
      </div>
    `,
  );
  const form = html`<${RuleForm} path=${path} owner=${owner} id=${slot.subject?.id} onClose=${slot.close} />`;
  return html`
    <${Card} title="Alerts" actions=${editable && html`<${Button} onClick=${() => slot.open({})}>New alert<//>`}>
      ${rows.length ? html`<div class="rows">${rows}</div>` : html`<p class="quiet">No rule is set.</p>`}
      <${Outcome} form=${deleting} />
      ${editable && html`<${Slot} slot=${slot}>${form}<//>`}
    <//>
  `;
}

/** @param {{ path: string, owner: Camera | Area, id?: string, onClose: () => void }} props */
function RuleForm({ path, owner, id, onClose }) {
  const form = useForm(owner.alerts.find((rule) => rule.id === id) ?? NEW_RULE);
  const [ending] = useState(randomEnding);
  const [wasTimed] = useState(Boolean(form.stored.hours || form.stored.weekdays));
  const ownersZone = "timezone" in owner ? owner.timezone : null;

  // Whoever types hours means those of their own clock, and the service's may differ.
  const needsZone = useRef(!wasTimed && !ownersZone);
  function offerZone() {
    if (needsZone.current && !form.get("timezone")) form.set("timezone", BROWSER_TIMEZONE);
    needsZone.current = false;
  }
  async function save() {
    await change(path, ({ alerts }) => ({ alerts: withItem(alerts, form, { id, noun: "alert", ending }) }));
    onClose();
  }
  const lines = linesOf(owner).map((line) => [line.id, title(line)]);
  const measures = MEASURE_OPTIONS.filter(([measure]) => measure !== "flow" || lines.length);
  const isFlow = form.get("measure") === "flow";
  /** @param {string} measure */
  function onMeasure(measure) {
    const ofFlow = { zone: null, line: lines[0]?.[0], direction: "out", for_s: 0 };
    const others = { line: null, direction: null, ...(isFlow && { for_s: NEW_RULE.for_s }) };
    for (const [name, value] of Object.entries(measure === "flow" ? ofFlow : others)) form.set(name, value);
  }
  const flowFields = html`
    <${Choice} label="Line" name="line" options=${lines} />
    <${Choice} label="Direction" name="direction" options=${DIRECTIONS} hint="With “Over” at 0, one person fires it." />
  `;
  const places = [[null, "Whole picture"], ...zonesOf(owner).map((zone) => [zone.id, title(zone)])];
  return html`
    <${Form} form=${form} onSubmit=${save}>
      <${NameField} label="Alert name" />
      <div class="fields">
        ${"lines" in owner && !isFlow && html`<${Choice} label="Where" name="zone" options=${places} />`}
        <${Choice} label="Measure" name="measure" options=${measures} onChange=${onMeasure} />
        ${isFlow && flowFields}
        <${NumberField} label="Over" name="above" />
        <${NumberField} label="Or under" name="below" />
        <${NumberField} label="For seconds" name="for_s" required max="86400" />
        <${NumberField} label="Clears at" name="clear_at" placeholder="automatic" />
        <${Choice} label="Severity" name="severity" options=${Object.entries(SEVERITIES)} />
      </div>
      <${Toggle} label="Keep pictures" name="keep_pictures"
        hint="The 10 seconds before and after it fires are stored for some days, as the camera's privacy allows." />
      <${Folded} summary="Only at certain times" open=${wasTimed || Boolean(form.stored.when)}>
        <${Choice} label="While the area is" name="when" options=${WHEN}
          hint=${"lines" in owner ? "A camera that is in no area with opening hours is always open." : null} />
        <${HoursField} label="Hours" name="hours" hint="They may go past midnight." onChange=${offerZone} />
        <${WeekdaysField} label="Days" name="weekdays" onChange=${offerZone} />
        <${TimezoneField} placeholder=${ownersZone ?? "the service's"} />
      <//>
      <${NotifyField} />
      <${FormButtons} submit=${id ? "Save alert" : "Add alert"} onCancel=${onClose} />
    <//>
  `;
}
