// The form that adds a camera, and tries its connection on request.

import { useState } from "preact/hooks";
import { creator } from "../data/save.js";
import { InputError } from "../logic/errors.js";
import { navigate } from "../shell/router.js";
import { Folded } from "../ui/basics.js";
import { IdField, NameField } from "../ui/fields.js";
import { Form, Submit, useForm } from "../ui/form.js";
import { html } from "../ui/html.js";
import { ConnectionFields, ConnectionTest, MountingFields, PrivacyField, TransportFields } from "./camera/fields.js";

const DEFAULTS = { privacy: "off", rotate: 0, transport: "tcp", tls_verify: true };

export function AddCameraPage() {
  const form = useForm(DEFAULTS);
  const [create] = useState(() => creator("cameras"));

  async function add() {
    if (!form.get("name")) throw new InputError({ name: "Give the camera a name." });
    navigate(`cameras/${await create(form.values)}`);
  }
  return html`
    <div class="card narrow">
      <${Form} form=${form} onSubmit=${add}>
        <h1>Add camera</h1>
        <${NameField} label="Name" placeholder="Front door" />
        <${ConnectionFields} form=${form} />
        <${PrivacyField} />
        <${Folded} summary="More settings">
          <div class="fields"><${MountingFields} /></div>
          <${TransportFields} />
          <${IdField} />
        <//>
        <div class="row">
          <${Submit}>Add<//>
          <${ConnectionTest} form=${form} path="probe" body=${() => form.given} />
        </div>
      <//>
    </div>
  `;
}
