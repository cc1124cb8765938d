// The fields of a form. Each is an element whose `field` reads it, sets it and shows its problem.

import { WEEKDAYS, weekdayName } from "./calendar.js";
import { h, refill } from "./dom.js";

let made = 0;

/** `control` takes the focus. `word` puts a value as the reader knows it. */
export function field(label, name, control, { get, set, word = String, hint, before = false }) {
  const id = `field-${++made}`;
  const problem = h("p.problem", { id: `${id}-problem`, role: "alert" });
  Object.assign(control, { id }).setAttribute("aria-describedby", `${id}-problem ${id}-hint`);
  const caption = label && h("label", { htmlFor: id }, label);
  const body = before ? h(".check", control, caption) : [caption, control];
  const element = h(".field", body, problem, h("p.hint", { id: `${id}-hint` }, hint));
  function say(text) {
    problem.textContent = text;
    control.ariaInvalid = Boolean(text);
  }
  return Object.assign(element, { field: { name, control, get, set, say, word } });
}

/** An empty one is null. `properties` are the input's. */
export function text(label, name, { hint, ...properties } = {}) {
  const input = h("input", { autocomplete: "off", ...properties });
  return field(label, name, input, { hint, get: () => input.value || null, set: (value) => (input.value = value ?? "") });
}

export function number(label, name, properties = {}) {
  const element = text(label, name, { type: "number", step: "any", min: 0, ...properties });
  const { control } = element.field;
  element.field.get = () => (control.value ? control.valueAsNumber : null);
  return element;
}

export function toggle(label, name, { hint, ...properties } = {}) {
  const input = h("input", { type: "checkbox", ...properties });
  const word = (value) => (value ? "on" : "off");
  return field(label, name, input, { hint, word, before: true, get: () => input.checked, set: (value) => (input.checked = Boolean(value)) });
}

/** `options` holds [value, text] pairs. The field's `offer` takes new ones, and keeps what is chosen. */
export function choice(label, name, options, { hint, ...properties } = {}) {
  const select = h("select", properties);
  const get = () => options[select.selectedIndex]?.[0] ?? null;
  const set = (value) => (select.selectedIndex = Math.max(0, options.findIndex(([each]) => each === (value ?? null))));
  const word = (value) => options.find(([each]) => each === value)?.[1] ?? value;
  function offer(next) {
    const chosen = get();
    refill(select, (options = next).map(([value, shown]) => h("option", { value: value ?? "" }, shown)));
    if (get() !== chosen) set(chosen);
  }
  const element = field(label, name, select, { hint, get, set, word });
  offer(options);
  element.field.offer = offer;
  return element;
}

/** Its value is such as "22:00-06:00". */
export function hoursField(label, name, { hint } = {}) {
  const inputs = ["From", "Until"].map((ariaLabel) => h("input.grow", { type: "time", ariaLabel }));
  const group = h(".row", { tabIndex: -1, role: "group", ariaLabel: label }, inputs[0], "to", inputs[1]);
  const get = () => (inputs.some((input) => input.value) ? inputs.map((input) => input.value).join("-") : null);
  const set = (hours) => inputs.forEach((input, n) => (input.value = hours?.split("-")[n] ?? ""));
  return field(label, name, group, { hint, get, set });
}

export function timezoneField(placeholder) {
  const element = text("Time zone", "timezone", { placeholder });
  const { control } = element.field;
  const zones = h("datalist", { id: `${control.id}-zones` }, Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })));
  control.setAttribute("list", zones.id);
  element.append(zones);
  return element;
}

/** Its value lists the weekdays that are ticked. It is null if all are. */
export function weekdaysField(label, name) {
  const boxes = WEEKDAYS.map((value) => h("input", { type: "checkbox", value }));
  const group = h(".row.weekdays", { tabIndex: -1, role: "group", ariaLabel: label }, boxes.map((box) => h("label.check", box, weekdayName(box.value))));
  const get = () => (boxes.every((box) => box.checked) ? null : boxes.filter((box) => box.checked).map((box) => box.value));
  const set = (days) => boxes.forEach((box) => (box.checked = days?.includes(box.value) ?? true));
  return field(label, name, group, { get, set, word: null });
}

/** A value that the page itself sets, such as the points of a shape. `changed` hears of each. */
export function held(name, changed = () => {}) {
  let value = null;
  const set = (next) => changed((value = next ?? null));
  return field(null, name, h("span", { tabIndex: -1 }), { get: () => value, set, word: null });
}

export const nameField = (label, more) => text(label, "name", { maxLength: 200, ...more });

export const idField = () =>
  text("Id", "id", { maxLength: 64, hint: "Its name in the API and in metrics. Leave it empty for a new one. An id that was used before brings back its history." });

export const idNote = (id) => h("span.quiet.grow", "Its id is ", h("code", id));
