// Asks before something is lost.

import { button, h } from "./dom.js";

/** Gives true if the button named `action` is pressed. */
export function confirmed(question, consequences, action) {
  if (document.querySelector("dialog")) return Promise.resolve(false);
  // The second half of the double click that opened the dialog must not answer it.
  const answer = (value) => (event) => event.detail < 2 && dialog.close(value);
  const dialog = h(
    "dialog",
    { ariaLabel: question },
    h(
      ".stack",
      h("h2", question),
      consequences.filter(Boolean).map((text) => h("p", text)),
      h(".row.end", button("Cancel", answer("")), button(action, answer("yes"), ".danger")),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((done) => {
    dialog.onclose = () => {
      dialog.remove();
      done(Boolean(dialog.returnValue));
    };
  });
}
