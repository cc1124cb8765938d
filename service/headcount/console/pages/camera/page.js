// One camera: its live picture, its zones and lines, its alerts, checks, history and settings.

import { LONG_PATIENCE_MS, useCamera, useLoad } from "../../data/load.js";
import { change } from "../../data/save.js";
import { useAccess } from "../../data/session.js";
import { statusOf } from "../../logic/errors.js";
import { OVERLOADED, sentence, title } from "../../logic/words.js";
import { Notice, Pending } from "../../ui/basics.js";
import { confirmed } from "../../ui/dialog.js";
import { Action, Outcome, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { History } from "../history.js";
import { Rules } from "../rules.js";
import { LastAuditCard, PlacementCard } from "./checks.js";
import { TRUST_WARNING } from "./fields.js";
import { LiveView } from "./live-view.js";
import { Settings } from "./settings.js";

/** @import { Camera, PageProps } from "../../types.js" */

/** @param {PageProps} props */
export function CameraPage({ id }) {
  const path = `cameras/${id}`;
  const { write, mayChange } = useAccess();
  const { value: live, last: camera, error } = useCamera(id);
  // A check may have to run the model, and waits for the checks of other cameras.
  const placement = useLoad(camera && `${path}/placement`, { everyMs: 5000, patienceMs: LONG_PATIENCE_MS });
  if (!camera) return html`<${Pending} error=${error} />`;

  const notices = [
    statusOf(error) === 404 &&
      html`<${Notice} kind="bad">This camera has been deleted. <a href="#/">All cameras</a><//>`,
    live && html`<${Troubles} camera=${live} />`,
  ];
  const teach = write && html`<a class="button" href="#/teach/${id}">Teach the model</a>`;
  const isFixed = write && camera.read_only;
  return html`
    <${LiveView} camera=${camera} live=${live} findings=${placement.value?.findings ?? []} action=${teach} notices=${notices}>
      <${Rules} path=${path} owner=${camera} />
    <//>
    <div class="grid even">
      <${PlacementCard} camera=${camera} placement=${placement} />
      <${LastAuditCard} id=${id} />
    </div>
    <${History} path=${path} owner=${camera} />
    ${mayChange(camera) && html`<${Settings} camera=${camera} />`}
    ${isFixed && html`<p class="quiet">This camera is set in the config file, so it cannot be changed here.</p>`}
  `;
}

/** @param {{ camera: Camera }} props */
function Troubles({ camera }) {
  const { error, model_error, overloaded } = camera;
  const { mayChange } = useAccess();
  const form = useForm();
  async function trust() {
    if (!(await confirmed(`Trust the camera ${title(camera)}?`, [TRUST_WARNING], "Trust"))) return;
    await change(`cameras/${camera.id}`, () => ({ tls_verify: false }));
  }
  // A camera's status tells its cause only in words.
  const mayTrust = camera.tls_verify && mayChange(camera) && /certificate is not trusted/.test(error ?? "");
  const failure = html`
    <div class="notice bad row">
      <p class="grow">${sentence(error ?? "")}</p>
      ${mayTrust && html`<${Action} form=${form} run=${trust}>Trust this camera<//>`}
      <${Outcome} form=${form} />
    </div>
  `;
  const advice = "Lower “Frames a second” or “Longest side” in the settings, or crop the picture.";
  return html`
    ${error && failure}
    ${model_error && html`<${Notice} kind="warn">${sentence(`the model ${model_error}`)}<//>`}
    ${overloaded && html`<${Notice} kind="warn">${OVERLOADED} ${advice}<//>`}
  `;
}
