// Signing in and out.

import { useLayoutEffect, useState } from "preact/hooks";
import { get, request, send } from "../data/http.js";
import { forgetToken, keepToken, lock, session, unlock } from "../data/session.js";
import { useStore } from "../data/store.js";
import { InputError, statusOf } from "../logic/errors.js";
import { Button } from "../ui/basics.js";
import { mayDiscard } from "../ui/dialog.js";
import { TextField } from "../ui/fields.js";
import { Action, Form, Submit, useForm } from "../ui/form.js";
import { html } from "../ui/html.js";

const REFUSED = "That token was refused.";
const NO_COOKIE = "The browser did not keep the sign-in. Allow cookies for this address.";
const otherTabs = new BroadcastChannel("headcount-sign-out");
otherTabs.onmessage = () => {
  forgetToken();
  lock();
};

/** @type {(problems: Record<string, string>) => (error: unknown) => never} */
const ifRefused = (problems) => (error) => {
  forgetToken();
  throw statusOf(error) === 401 ? new InputError(problems) : error;
};

export function SignIn() {
  const { refused, hasUsers } = useStore(session);
  const [byName, setByName] = useState(hasUsers && !refused);
  const form = useForm({}, byName);
  useLayoutEffect(() => /** @type {HTMLElement} */ (document.querySelector("#sign-in input")).focus(), [byName]);

  async function signIn() {
    if (byName) {
      form.tell("Checking…");
      await send("POST", "session", form.values).catch(ifRefused({ password: "The name or the password is wrong." }));
    } else keepToken(form.get("token").trim());
    unlock(await get("session").catch(ifRefused(byName ? { "": NO_COOKIE } : { token: REFUSED })));
  }
  const ofUser = html`
    <${TextField} label="Name" name="id" required autocomplete="username" autocapitalize="none" maxlength="100" />
    <${TextField} label="Password" name="password" type="password" required autocomplete="current-password" />
  `;
  const ofToken = html`
    <${TextField} label="Token" name="token" type="password" required autocomplete="current-password"
      hint="A key works here too." problem=${refused && !form.isEdited ? REFUSED : null} />
  `;
  const other = html`<${Button} onClick=${() => setByName(!byName)}>${byName ? "Use a key" : "Use a password"}<//>`;
  return html`
    <div id="sign-in" role="main">
      <div class="card narrow">
        <${Form} key=${byName} form=${form} onSubmit=${signIn} unsaved=${false}>
          <h1>Sign in</h1>
          ${byName ? ofUser : ofToken}
          <div class="row"><${Submit}>Sign in<//>${hasUsers && other}</div>
        <//>
      </div>
    </div>
  `;
}

async function signOut() {
  if (!(await mayDiscard(document.body))) return;
  // Only the service can end a user's session, so they are still signed in if this fails.
  if (session.value.access?.kind === "user") await request("session", { method: "DELETE" });
  otherTabs.postMessage(null);
  forgetToken();
  // The service's refusal then says how to sign in.
  session.set({ ...session.value, access: null });
}

export function SessionControls() {
  const { access, locked } = useStore(session);
  const form = useForm();
  if (!access || locked) return null;
  const { id, kind, role, has_password } = access;
  const who = has_password ? html`<a href="#/account">${id}</a>` : id;
  const leaves = has_password || kind === "key" || kind === "token";
  return html`
    <div id="session" class="row">
      ${(kind === "user" || kind === "key") && html`<span class="quiet who">${who} · ${role}</span>`}
      ${kind === "token" && role !== "admin" && html`<span class="quiet">Read only</span>`}
      ${leaves && html`<${Action} form=${form} run=${signOut}>Sign out<//>`}
      ${form.problems[""] && html`<p class="problem" role="alert">You are still signed in. ${form.problems[""]}</p>`}
    </div>
  `;
}
