// Labelled inputs. One with a `name` belongs to the form around it. Any other takes a `value` and an `onChange`.

import { useContext, useId, useLayoutEffect, useRef } from "preact/hooks";
import { WEEKDAYS, weekdayName } from "../logic/calendar.js";
import { FormContext } from "./form.js";
import { html } from "./html.js";

/** @import { Children, Value, Values } from "../types.js" */

/**
 * Any further prop goes to the input. An empty field's value is null.
 * @typedef {Values & {
 *   label?: string, hint?: string, name?: string, value?: Value, onChange?: (value: Value) => void, problem?: string
 * }} FieldProps
 */

/**
 * Connects a field to its form or its props.
 * @param {FieldProps} props
 * @param {((value: Value) => string) | null} word puts a value as the reader knows it
 */
export function useField({ label, hint, name, value = null, onChange, problem, ...rest }, word = String) {
  const id = useId();
  const around = useContext(FormContext).form;
  const form = name ? around : null;
  const key = name ?? "";
  form?.fields.set(key, word);
  useLayoutEffect(() => () => void form?.fields.delete(key), [form, key]);
  const shown = form?.problems[key] ?? problem;
  const described = { id, "aria-describedby": `${id}-problem ${id}-hint` };
  return {
    value: form ? form.get(key) : value,
    /** @param {Value} next */
    set(next) {
      // The reply to a save would overwrite what is entered meanwhile.
      if (form?.busy) return form.tell(form.outcome);
      form?.set(key, next);
      onChange?.(next);
    },
    frame: { id, label, hint, problem: shown },
    input: { ...described, name, "aria-invalid": Boolean(shown), ...rest },
    group: { ...described, role: "group", "aria-label": label },
  };
}

/** @typedef {{ id: string, label?: string, hint?: string, problem?: string, children: Children }} FrameProps */

/**
 * What surrounds an input: its label, its problem and its hint.
 * @param {FrameProps & { caption?: Children }} props
 */
export const FieldFrame = ({ id, label, hint, problem, caption, children }) => html`
  <div class=${problem ? "field invalid" : "field"}>
    ${caption ?? (label && html`<label for=${id}>${label}</label>`)}
    ${children}
    <p class="problem" id="${id}-problem" role="alert">${problem}</p>
    <p class="hint" id="${id}-hint">${hint}</p>
  </div>
`;

/** @param {Event} event */
const inputOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget);

/** @param {FieldProps & { onLeave?: () => void, suggestions?: string[] }} props */
export function TextField({ onLeave, suggestions, ...props }) {
  const { value, set, frame, input } = useField(props);
  const list = suggestions && `${frame.id}-suggestions`;
  return html`
    <${FieldFrame} ...${frame}>
      <input autocomplete="off" list=${list} ...${input} value=${value ?? ""} onChange=${onLeave}
        onInput=${(/** @type {Event} */ event) => set(inputOf(event).value || null)} />
      ${suggestions && html`<datalist id=${list}>${suggestions.map((each) => html`<option value=${each} />`)}</datalist>`}
    <//>
  `;
}

/** @param {FieldProps} props */
export function NumberField(props) {
  const { value, set, frame, input } = useField(props);
  // On the way to "0.05", "0.0" must not become "0".
  const typed = useRef("");
  /** @param {Event} event */
  function onInput(event) {
    typed.current = inputOf(event).value;
    set(typed.current ? Number(typed.current) : null);
  }
  const text = typed.current && Number(typed.current) === value ? typed.current : String(value ?? "");
  return html`
    <${FieldFrame} ...${frame}>
      <input type="number" step="any" min="0" autocomplete="off" ...${input} value=${text} onInput=${onInput} />
    <//>
  `;
}

/** @param {FieldProps} props */
export function Toggle(props) {
  const { value, set, frame, input } = useField(props, (on) => (on ? "on" : "off"));
  return html`
    <${FieldFrame} ...${frame} caption="">
      <div class="check">
        <input type="checkbox" ...${input} checked=${Boolean(value)} onChange=${() => set(!value)} />
        <label for=${frame.id}>${frame.label}</label>
      </div>
    <//>
  `;
}

/** @typedef {[Value, string][]} Options each a value and its text */

/** @param {FieldProps & { options: Options }} props */
export function Choice({ options, ...props }) {
  /** @param {Value} chosen */
  const word = (chosen) => options.find(([each]) => each === chosen)?.[1] ?? String(chosen);
  const { value, set, frame, input } = useField(props, word);
  // A value that is not on offer must not pass for one that is.
  const shown = options.some(([each]) => each === value) ? options : [...options, [value, String(value ?? "")]];
  /** @param {Event} event */
  const onChange = (event) => set(shown[/** @type {HTMLSelectElement} */ (event.currentTarget).selectedIndex][0]);
  return html`
    <${FieldFrame} ...${frame}>
      <select ...${input} value=${String(value ?? "")} onChange=${onChange}>
        ${shown.map(([each, text]) => html`<option key=${each} value=${String(each ?? "")}>${text}</option>`)}
      </select>
    <//>
  `;
}

/** @param {string | undefined} label */
export const groupCaption = (label) => html`<span class="caption" aria-hidden="true">${label}</span>`;

/**
 * Its value is such as "22:00-06:00".
 * @param {FieldProps} props
 */
export function HoursField(props) {
  const { value, set, frame, group } = useField(props);
  /** @type {string[]} */
  const times = value?.split("-") ?? ["", ""];
  const [from, until] = ["From", "Until"].map((label, n) => {
    /** @param {Event} event */
    function onInput(event) {
      const next = times.with(n, inputOf(event).value);
      set(next.some(Boolean) ? next.join("-") : null);
    }
    return html`<input class="grow" type="time" name=${props.name} aria-label=${label} value=${times[n]} onInput=${onInput} />`;
  });
  return html`
    <${FieldFrame} ...${frame} caption=${groupCaption(frame.label)}>
      <div class="row" ...${group}>${from}to${until}</div>
    <//>
  `;
}

/**
 * Its value lists the weekdays that are ticked. It is null if all are.
 * @param {FieldProps} props
 */
export function WeekdaysField(props) {
  const { value, set, frame, group } = useField(props, null);
  /** @type {string[]} */
  const ticked = value ?? WEEKDAYS;
  /** @param {string} day */
  function toggle(day) {
    const next = WEEKDAYS.filter((each) => ticked.includes(each) !== (each === day));
    set(next.length === WEEKDAYS.length ? null : next);
  }
  const boxes = WEEKDAYS.map(
    (day) => html`
      <label class="check">
        <input type="checkbox" checked=${ticked.includes(day)} onChange=${() => toggle(day)} />${weekdayName(day)}
      </label>
    `,
  );
  return html`
    <${FieldFrame} ...${frame} caption=${groupCaption(frame.label)}><div class="row weekdays" ...${group}>${boxes}</div><//>
  `;
}

/**
 * Its value lists those of the options that are ticked.
 * @param {FieldProps & { options: Options }} props
 */
export function Ticks({ options, ...props }) {
  const { value, set, frame, group } = useField(props, null);
  /** @type {Value[]} */
  const ticked = value ?? [];
  /** @param {Value} id */
  const toggle = (id) => set(ticked.includes(id) ? ticked.filter((each) => each !== id) : [...ticked, id]);
  // One that is ticked and no longer on offer is shown, so that it can be taken out.
  const lost = ticked.filter((id) => !options.some(([each]) => each === id)).map((id) => [id, id]);
  const boxes = [...options, ...lost].map(
    ([id, text]) => html`
      <label key=${id} class="check">
        <input type="checkbox" checked=${ticked.includes(id)} onChange=${() => toggle(id)} />${text}
      </label>
    `,
  );
  return html`
    <${FieldFrame} ...${frame} caption=${groupCaption(frame.label)}><div class="row" ...${group}>${boxes}</div><//>
  `;
}

/**
 * The place for the problems of a value that is set elsewhere, such as the points of a shape.
 * @param {{ name: string }} props
 */
export function HeldField(props) {
  const { frame } = useField(props, null);
  return frame.problem && html`<${FieldFrame} ...${frame}><span tabindex="-1" /><//>`;
}

const TIMEZONES = Intl.supportedValuesOf("timeZone");

/** @param {FieldProps} props */
export const TimezoneField = (props) =>
  html`<${TextField} label="Time zone" name="timezone" suggestions=${TIMEZONES} ...${props} />`;

/** @param {FieldProps} props */
export const NameField = (props) => html`<${TextField} name="name" maxlength="200" ...${props} />`;

export const IdField = () => html`
  <${TextField} label="Id" name="id" maxlength="64"
    hint="Its name in the API and in metrics. Leave it empty for a new one. An id that was used before brings back its history." />
`;
