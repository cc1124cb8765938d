// Signing in and out.

import { access, call, forgetToken, hasToken, keepToken, watch } from "./api.js";
import { showLoss } from "./banner.js";
import { button, fill, h } from "./dom.js";
import { text } from "./fields.js";
import { Form, mayDiscard } from "./form.js";
import { problemAt } from "./problems.js";

const [corner, gate] = ["#session", "#sign-in"].map((id) => document.querySelector(id));
const otherTabs = new BroadcastChannel("headcount-sign-out");

/** Calls `begin` after each sign-in, with a signal that aborts when the token stops working. */
export function startSession(main, begin) {
  let session = new AbortController();

  function enter(allowed) {
    session.abort();
    session = new AbortController();
    Object.assign(access, allowed);
    fill(corner, !access.write && h("span.quiet", "Read only"), access.token && button("Sign out", signOut));
    [fill(gate).hidden, main.hidden] = [true, false];
    begin(session.signal);
  }

  // The page is only hidden, so that what was typed there outlasts a change of the token.
  function askForToken() {
    if (!gate.hidden) return;
    session.abort();
    const token = text("Token", "token", { type: "password", required: true, autocomplete: "current-password" });
    const form = new Form([h("h1", "Sign in"), token, h(".row", h("button.primary", "Sign in"))], signIn);
    if (hasToken()) token.field.say("That token was refused.");
    forgetToken();
    fill(corner);
    [fill(gate, h(".card.narrow", form.element)).hidden, main.hidden] = [false, true];
    token.field.control.focus();
  }

  async function signIn({ values }) {
    keepToken(values.token.trim());
    try {
      enter(await call("access"));
    } catch (error) {
      forgetToken();
      throw error.status === 401 ? problemAt("token", "That token was refused.") : error;
    }
  }

  async function signOut() {
    if (!(await mayDiscard(main))) return;
    otherTabs.postMessage(null);
    fill(main);
    forgetToken();
    location.reload();
  }

  otherTabs.onmessage = () => {
    forgetToken();
    askForToken();
  };
  addEventListener("locked", askForToken);
  watch(session.signal, 2000, (options) => call("access", options), (allowed, error) => (allowed ? enter(allowed) : showLoss(error)));
}
