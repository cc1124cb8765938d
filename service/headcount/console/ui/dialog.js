// The question that is asked before something is lost.

import { useLayoutEffect, useRef } from "preact/hooks";
import { Store, useStore } from "../data/store.js";
import { Button } from "./basics.js";
import { html } from "./html.js";

/** @typedef {{ text: string, consequences: unknown[], action: string, answer: (yes: boolean) => void }} Question */

const question = new Store(/** @type {Question | null} */ (null));

/**
 * Gives true if the button named `action` is pressed. Consequences that are empty or false are left out.
 * @type {(text: string, consequences: unknown[], action?: string) => Promise<boolean>}
 */
export async function confirmed(text, consequences, action = "Delete") {
  if (question.value) return false;
  return new Promise((answer) => question.set({ text, consequences, action, answer }));
}

/** @param {Element | null} root */
export const hasUnsaved = (root) => Boolean(root?.querySelector("form[data-unsaved]"));

/**
 * Gives true if no form within `root` has changes, or the user agrees to lose them.
 * @param {Element | null} root
 */
export const mayDiscard = async (root) =>
  !hasUnsaved(root) ||
  confirmed("Discard your changes?", ["What you typed or drew here has not been saved."], "Discard");

/** Shows what `confirmed` asks. The console has one. */
export function Dialog() {
  const asked = useStore(question);
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => dialog.current?.showModal(), [asked]);
  if (!asked) return null;

  /** @param {boolean} yes */
  function answer(yes) {
    dialog.current?.close();
    if (question.value === asked) question.set(null);
    asked?.answer(yes);
  }
  // The second half of the double click that opened the dialog must not answer it.
  /** @param {boolean} yes */
  const onClick = (yes) => (/** @type {MouseEvent} */ event) => event.detail < 2 && answer(yes);
  return html`
    <dialog ref=${dialog} aria-label=${asked.text} onClose=${() => answer(false)}>
      <div class="stack">
        <h2>${asked.text}</h2>
        ${asked.consequences.filter(Boolean).map((text) => html`<p>${text}</p>`)}
        <div class="row end">
          <${Button} onClick=${onClick(false)}>Cancel<//>
          <${Button} class="danger" onClick=${onClick(true)}>${asked.action}<//>
        </div>
      </div>
    </dialog>
  `;
}
