// The form that adds a camera, and on request finds its streams or tries its connection.

import { useState } from "preact/hooks";
import { creator } from "../data/save.js";
import { InputError } from "../logic/errors.js";
import { navigate } from "../shell/router.js";
import { Folded } from "../ui/basics.js";
import { IdField, NameField } from "../ui/fields.js";
import { Action, Form, Submit, useForm } from "../ui/form.js";
import { html } from "../ui/html.js";
import {
  ConnectionFields,
  ConnectionTest,
  MountingFields,
  PrivacyField,
  TransportFields,
  TrustOffer,
} from "./camera/fields.js";
import { isHost, StreamChoice, useStreams } from "./camera/onvif.js";

const DEFAULTS = { privacy: "off", rotate: 0, transport: "tcp", tls_verify: true };

export function AddCameraPage() {
  const form = useForm(DEFAULTS);
  const [create] = useState(() => creator("cameras"));
  const { find, streams, untrustedUrl } = useStreams(form);

  async function add() {
    if (!form.get("name")) throw new InputError({ name: "Give the camera a name." });
    if (isHost(form.get("url"))) return find();
    navigate(`cameras/${await create(form.values)}`);
  }
  return html`
    <div class="card narrow">
      <${Form} form=${form} onSubmit=${add}>
        <h1>Add camera</h1>
        <${NameField} label="Name" placeholder="Front door" />
        <${ConnectionFields} form=${form} />
        <${StreamChoice} form=${form} streams=${streams} />
        <${PrivacyField} />
        <${Folded} summary="More settings">
          <div class="fields"><${MountingFields} /></div>
          <${TransportFields} />
          <${IdField} />
        <//>
        <div class="row">
          <${Submit}>Add<//>
          <${Action} run=${find}>Find streams<//>
          ${!isHost(form.get("url")) && html`<${ConnectionTest} form=${form} path="probe" body=${() => form.given} />`}
          <${TrustOffer} form=${form} url=${untrustedUrl} retry=${find} />
        </div>
      <//>
    </div>
  `;
}
