// The form for a camera's own settings.

import { list, send } from "../../data/http.js";
import { change } from "../../data/save.js";
import { keepingLogin } from "../../logic/address.js";
import { areasAffected } from "../../logic/areas.js";
import { quoted, title } from "../../logic/words.js";
import { navigate } from "../../shell/router.js";
import { IdNote } from "../../ui/basics.js";
import { confirmed } from "../../ui/dialog.js";
import { NameField } from "../../ui/fields.js";
import { Action, Form, Submit, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import * as fields from "./fields.js";

/** @import { Camera, Values } from "../../types.js" */

/**
 * A password is never shown, so it cannot be emptied. It goes when its user does.
 * @type {(edits: Values) => Values}
 */
const withPassword = (edits) => (edits.username === null ? { password: null, ...edits } : edits);

/** @param {{ camera: Camera }} props */
export function Settings({ camera }) {
  const form = useForm(camera);
  const path = `cameras/${camera.id}`;

  async function save() {
    await change(path, (stored) => {
      const edits = withPassword(form.changesTo(stored));
      return edits.url ? { ...edits, url: keepingLogin(edits.url) } : edits;
    });
    form.reset();
    return "Saved.";
  }
  async function remove() {
    const areas = areasAffected(await list("areas"), (part) => part.camera === camera.id);
    const lost = ["Its zones, lines, alerts, totals and stored pictures go with it.", areas];
    if (!(await confirmed(`Delete the camera ${quoted(title(camera))}?`, lost))) return;
    await send("DELETE", path);
    navigate("");
  }
  return html`
    <details class="card">
      <summary>Settings</summary>
      <${Form} form=${form} onSubmit=${save}>
        <div class="groups">
          <fieldset>
            <legend>Connection</legend>
            <${NameField} label="Camera name" />
            <${fields.ConnectionFields} form=${form} isStored />
            <${fields.TransportFields} />
          </fieldset>
          <fieldset>
            <legend>Picture</legend>
            <div class="fields">
              <${fields.PrivacyField} />
              <${fields.MountingFields} />
              <${fields.SamplingFields} />
              <${fields.FaultFields} />
            </div>
          </fieldset>
          <fieldset>
            <legend>Counting</legend>
            <${fields.ModelField} />
            <div class="fields"><${fields.CounterField} /><${fields.ThresholdField} /></div>
            <${fields.TrackingFields} />
            <${fields.GroupField} />
          </fieldset>
        </div>
        <div class="row">
          <${Submit}>Save settings<//>
          <${fields.ConnectionTest} form=${form} path="${path}/probe" body=${() => withPassword(form.edits)} isStored />
          <${IdNote} id=${camera.id} />
          <${Action} class="danger" run=${remove}>Delete camera<//>
        </div>
      <//>
    </details>
  `;
}
