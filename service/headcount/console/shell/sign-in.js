// Signing in and out.

import { useLayoutEffect } from "preact/hooks";
import { get } from "../data/http.js";
import { forgetToken, keepToken, lock, session, unlock } from "../data/session.js";
import { useStore } from "../data/store.js";
import { InputError, statusOf } from "../logic/errors.js";
import { Button } from "../ui/basics.js";
import { mayDiscard } from "../ui/dialog.js";
import { TextField } from "../ui/fields.js";
import { Form, Submit, useForm } from "../ui/form.js";
import { html } from "../ui/html.js";

const REFUSED = "That token was refused.";
const otherTabs = new BroadcastChannel("headcount-sign-out");
otherTabs.onmessage = () => {
  forgetToken();
  lock();
};

export function SignIn() {
  const form = useForm();
  const { refused } = useStore(session);
  useLayoutEffect(() => /** @type {HTMLElement} */ (document.querySelector("#sign-in input")).focus(), []);

  async function signIn() {
    keepToken(form.get("token").trim());
    try {
      unlock(await get("access"));
    } catch (error) {
      forgetToken();
      throw statusOf(error) === 401 ? new InputError({ token: REFUSED }) : error;
    }
  }
  return html`
    <div id="sign-in" role="main">
      <div class="card narrow">
        <${Form} form=${form} onSubmit=${signIn} unsaved=${false}>
          <h1>Sign in</h1>
          <${TextField} label="Token" name="token" type="password" required autocomplete="current-password"
            problem=${refused && !form.isEdited ? REFUSED : null} />
          <div class="row"><${Submit}>Sign in<//></div>
        <//>
      </div>
    </div>
  `;
}

async function signOut() {
  if (!(await mayDiscard(document.body))) return;
  otherTabs.postMessage(null);
  forgetToken();
  session.set({ access: null, locked: true, refused: false });
}

export function SessionControls() {
  const { access, locked } = useStore(session);
  if (!access || locked) return null;
  return html`
    <div id="session" class="row">
      ${!access.write && html`<span class="quiet">Read only</span>`}
      ${access.token && html`<${Button} onClick=${signOut}>Sign out<//>`}
    </div>
  `;
}
