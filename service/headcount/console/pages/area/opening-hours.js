// The card of an area's opening hours, and the offer to save those that a browser has stored.

import { useState } from "preact/hooks";
import { change } from "../../data/save.js";
import { useAccess } from "../../data/session.js";
import { BROWSER_TIMEZONE, dayAt, daysName, WEEKDAYS, weekdayName } from "../../logic/calendar.js";
import { byWeekday, fromBrowser, fromWeekdays, hoursInWords } from "../../logic/opening-hours.js";
import { listed, quoted, title } from "../../logic/words.js";
import { Button, Card } from "../../ui/basics.js";
import { FieldFrame, groupCaption, TextField, useField } from "../../ui/fields.js";
import { Action, Form, FormButtons, Outcome, Slot, useForm, useSlot } from "../../ui/form.js";
import { html } from "../../ui/html.js";

/** @import { Area } from "../../types.js" */

/** @param {{ area: Area }} props */
export function OpeningHours({ area }) {
  const [editable, slot] = [useAccess().mayChange(area), useSlot()];
  const coming = area.closed_on.filter((day) => day >= dayAt(Date.now(), area.timezone ?? BROWSER_TIMEZONE));
  return html`
    <${Card} title="Opening hours" actions=${editable && html`<${Button} onClick=${() => slot.open(true)}>Set hours<//>`}>
      <p class="quiet">${hoursInWords(area.opening_hours) || "None are set, so reports cover whole days."}</p>
      ${coming.length > 0 && html`<p class="quiet">Closed on ${listed(coming.map((day) => daysName(day, day)))}</p>`}
      <${StoredHours} area=${area} />
      ${editable && html`<${Slot} slot=${slot}><${HoursForm} area=${area} onClose=${slot.close} /><//>`}
    <//>
  `;
}

/** @param {{ area: Area, onClose: () => void }} props */
function HoursForm({ area, onClose }) {
  const form = useForm(area);
  async function save() {
    await change(`areas/${area.id}`, (stored) => {
      const { closed_on, ...changes } = form.changesTo(stored);
      return { ...changes, closed_on: closed_on?.filter(Boolean) };
    });
    onClose();
  }
  return html`
    <${Form} form=${form} onSubmit=${save}>
      <${WeekField} />
      <${ClosedDaysField} />
      <p class="hint">
        ${area.opening_hours ? "A change holds from now on." : "The first hours that you save also hold for the past."}
      </p>
      <${FormButtons} submit="Save hours" onCancel=${onClose} />
    <//>
  `;
}

function WeekField() {
  const hint = "Such as 09:00-18:00, or 09:00-12:30, 14:00-02:00. Leave a closed day empty.";
  const { value, set, frame, group } = useField({ name: "opening_hours", label: "Open", hint }, hoursInWords);
  const week = byWeekday(value);
  /** @type {(weekday: string, n: number) => unknown} */
  const day = (weekday, n) => html`
    <${TextField} label=${weekdayName(weekday)} value=${week[n]} placeholder=${value ? "closed" : ""}
      onChange=${(/** @type {string | null} */ text) => set(fromWeekdays(week.with(n, text ?? "")))} />
  `;
  const copy = () => set(fromWeekdays(week.map((text, n) => (n < 5 ? week[0] : text))));
  return html`
    <${FieldFrame} ...${frame} caption="">
      <div class="fields" ...${group}>${WEEKDAYS.map(day)}</div>
      <div class="row"><${Button} disabled=${!week[0]} onClick=${copy}>Use Monday's until Friday<//></div>
    <//>
  `;
}

function ClosedDaysField() {
  const hint = "Holidays and other days without opening hours. Empty a date to remove it.";
  const { value, set, frame, group } = useField({ name: "closed_on", label: "Closed on", hint }, null);
  /** @type {string[]} */
  const days = value.at(-1) === "" ? value : [...value, ""];
  /** @type {(day: string, n: number) => unknown} */
  const input = (day, n) => html`
    <${TextField} type="date" aria-label="Closed day ${n + 1}" value=${day}
      onChange=${(/** @type {string | null} */ text) => set(days.with(n, text ?? ""))} />
  `;
  return html`
    <${FieldFrame} ...${frame} caption=${groupCaption(frame.label)}><div class="fields" ...${group}>${days.map(input)}</div><//>
  `;
}

/**
 * Earlier consoles kept hours in the browser, for an area or for a camera.
 * @param {{ area: Area }} props
 */
export function StoredHours({ area }) {
  const [editable, form, [, setForgotten]] = [useAccess().mayChange(area), useForm(), useState({})];
  const owners = [`areas/${area.id}`, ...[...area.doors, ...area.zones].map(({ camera }) => `cameras/${camera}`)];
  const keys = owners.map((owner) => `headcount-opening-hours-1:${owner}`);
  const hours = keys.map((key) => fromBrowser(JSON.parse(localStorage.getItem(key) ?? "{}"))).find(Boolean);
  if (!hours || area.opening_hours) return null;

  function discard() {
    for (const key of keys) localStorage.removeItem(key);
    setForgotten({});
  }
  async function save() {
    await change(`areas/${area.id}`, (stored) => (stored.opening_hours ? {} : { opening_hours: hours }));
    localStorage.removeItem(keys[0]);
  }
  const how = area.read_only
    ? html`To use them, add <code>opening_hours: ${JSON.stringify(hours)}</code> to the area in the config file.`
    : `Reports use them once ${editable ? "you save" : "an admin saves"} them for everyone.`;
  return html`
    <div class="notice warn stack tools">
      <p>This browser has opening hours for ${quoted(title(area))}: ${hoursInWords(hours)}. ${how}</p>
      <div class="row">
        ${editable && html`<${Action} form=${form} run=${save}>Save these hours<//>`}
        <${Button} onClick=${discard}>Discard them<//>
      </div>
      <${Outcome} form=${form} />
    </div>
  `;
}
