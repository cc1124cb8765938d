// A user's own page, on which they change their password.

import { send } from "../../data/http.js";
import { InputError } from "../../logic/errors.js";
import { TextField } from "../../ui/fields.js";
import { Form, Submit, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";

/** @param {import("../../ui/fields.js").FieldProps} props */
export const NewPasswordField = (props) => html`
  <${TextField} label="New password" type="password" autocomplete="new-password" minlength="8" maxlength="256" ...${props} />
`;

export function AccountPage() {
  const form = useForm();
  async function save() {
    const { again, ...passwords } = form.values;
    if (again !== passwords.new) throw new InputError({ again: "The two differ." });
    await send("PUT", "session/password", passwords);
    form.reset();
    return "Saved. You are signed out everywhere else.";
  }
  return html`
    <h1>Your password</h1>
    <div class="card narrow">
      <${Form} form=${form} onSubmit=${save}>
        <${TextField} label="Current password" name="current" type="password" required autocomplete="current-password" />
        <${NewPasswordField} name="new" required hint="At least 8 characters. A few unrelated words are best." />
        <${NewPasswordField} label="New password again" name="again" required />
        <div class="row"><${Submit}>Change password<//></div>
      <//>
    </div>
  `;
}
