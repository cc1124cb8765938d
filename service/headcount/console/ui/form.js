// Forms, the buttons that run their actions, and the places in which forms open.

import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useInstance } from "../data/store.js";
import { InputError } from "../logic/errors.js";
import { FormState } from "../logic/form-state.js";
import { Button } from "./basics.js";
import { mayDiscard } from "./dialog.js";
import { html } from "./html.js";

/** @import { Children, Values } from "../types.js" */

export const FormContext = createContext(/** @type {{ form: FormState | null }} */ ({ form: null }));

/**
 * The state of a form over what is stored, or over the defaults of something new.
 * Without either, it serves buttons that are in no form.
 * @param {Values} stored
 * @param {unknown} [key] a new one gives a new form
 */
export function useForm(stored = {}, key = null) {
  const form = useInstance((changed) => new FormState(changed), key);
  form.stored = stored;
  return form;
}

/**
 * Fields within it that have a `name` show and edit that value. What `onSubmit` throws is shown at them.
 * @param {{ form: FormState, onSubmit: () => unknown, unsaved?: boolean, children: Children }} props
 */
export function Form({ form, onSubmit, unsaved = form.isEdited, children }) {
  const element = useRef(/** @type {HTMLFormElement | null} */ (null));
  useLayoutEffect(() => showFirstProblem(element.current), [form.failures]);

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    form.run(() => {
      requireValid(element.current);
      return onSubmit();
    });
  }
  return html`
    <form ref=${element} novalidate onSubmit=${submit} aria-busy=${form.busy} data-unsaved=${unsaved ? "" : null}>
      <${FormContext.Provider} value=${{ form }}>${children}<//>
      <${Outcome} form=${form} />
    </form>
  `;
}

/** @param {HTMLFormElement | null} element */
function requireValid(element) {
  const invalid = [...(element?.querySelectorAll("input") ?? [])].filter((input) => input.validationMessage);
  const problems = invalid.map((input) => [input.name, input.validationMessage]);
  if (problems.length) throw new InputError(Object.fromEntries(problems));
}

/** @param {HTMLFormElement | null} element */
function showFirstProblem(element) {
  const fields = [...(element?.querySelectorAll(".field.invalid") ?? [])];
  for (const field of fields) field.closest("details")?.toggleAttribute("open", true);
  /** @type {HTMLElement | null | undefined} */ (fields[0]?.querySelector("input, select, [tabindex]"))?.focus();
}

/**
 * How the last action went. A `Form` has its own.
 * @param {{ form: FormState }} props
 */
export const Outcome = ({ form }) => html`
  <p class="problem" role="alert">${form.problems[""]}</p>
  <p class="good" role="status">${form.outcome || null}</p>
`;

// By the second half of a double click, or the repeat of a held key, the button may stand for something else.
const ONCE = {
  onKeyDown: (/** @type {KeyboardEvent} */ event) => event.repeat && event.key === "Enter" && event.preventDefault(),
  onClick: (/** @type {MouseEvent} */ event) => event.detail > 1 && event.preventDefault(),
};

/** @param {Values} props those of the element */
export const Submit = (props) => html`<button class="primary" ...${ONCE} ...${props} />`;

/**
 * A button that runs an action of the form around it, or of the given one.
 * @param {{ run: () => unknown, form?: FormState } & Values} props the others are those of the element
 */
export function Action({ run, form, ...props }) {
  const around = useContext(FormContext).form;
  /** @param {MouseEvent} event */
  const onClick = (event) => event.detail < 2 && (form ?? around)?.run(run);
  return html`<${Button} ...${ONCE} onClick=${onClick} ...${props} />`;
}

/**
 * The state of a `Slot`: what is being edited in it, if anything.
 * @template T
 * @typedef {object} SlotState
 * @property {T | null} subject
 * @property {number} opened How often it has been opened.
 * @property {{ current: HTMLElement | null }} element
 * @property {(subject: T) => Promise<void>} open It asks before it gives up a form with changes.
 * @property {() => void} close
 */

/**
 * @template T
 * @param {T | null} first
 * @returns {SlotState<T>}
 */
export function useSlot(first = null) {
  const [{ subject, opened }, set] = useState({ subject: first, opened: 0 });
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  const opener = useRef(/** @type {Element | null} */ (null));
  return {
    subject,
    opened,
    element,
    async open(next) {
      const pressed = document.activeElement;
      if (!(await mayDiscard(element.current))) return;
      opener.current = pressed;
      set((was) => ({ subject: next, opened: was.opened + 1 }));
    },
    close() {
      // A click would scroll the page away from under the pointer.
      const byKeyboard = Boolean(document.querySelector(":focus-visible"));
      if (opener.current instanceof HTMLElement) opener.current.focus({ preventScroll: !byKeyboard });
      set((was) => ({ ...was, subject: null }));
    },
  };
}

/**
 * A place for one form at a time. It takes the focus when it opens, and hands it back when it closes.
 * @param {{ slot: SlotState<unknown>, class?: string, children: Children }} props
 */
export function Slot({ slot, class: kind, children }) {
  const { element, opened } = slot;
  useLayoutEffect(() => {
    if (!opened) return;
    element.current?.focus({ preventScroll: true });
    element.current?.scrollIntoView({ block: "nearest" });
  }, [element, opened]);
  return slot.subject && html`<div key=${opened} ref=${element} class=${kind} tabindex="-1">${children}</div>`;
}

/**
 * The buttons of a form in a slot.
 * @param {{ submit: string, onCancel: () => void, children?: Children }} props
 */
export const FormButtons = ({ submit, onCancel, children }) => html`
  <div class="row"><${Submit}>${submit}<//><${Button} onClick=${onCancel}>Cancel<//>${children}</div>
`;
