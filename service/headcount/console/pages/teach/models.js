// The models that were taught at a camera: old against new, adopting one, and going back.

import { send } from "../../data/http.js";
import { change } from "../../data/save.js";
import { useAccess } from "../../data/session.js";
import { comparisonOf, verdictOf } from "../../logic/comparison.js";
import { moment, quoted, sentence } from "../../logic/words.js";
import { Card, Notice } from "../../ui/basics.js";
import { confirmed } from "../../ui/dialog.js";
import { Action, Outcome, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";

/** @import { Camera, Model, Taught } from "../../types.js" */

/** @type {Record<string, string>} */
const GAINS = {
  clear: "All in all, it is clearly better.",
  unclear: "All in all, the difference may be chance.",
  loss: "All in all, it is worse.",
};
const MODEL_LABELLED = "Frames that nobody has checked are scored against the teacher's labels.";

/** @param {{ models: Model[], camera: Camera }} props */
export function Models({ models, camera }) {
  const editable = useAccess().mayChange(camera);
  const form = useForm();
  /** @param {string} model */
  const countWith = (model) => change(`cameras/${camera.id}`, () => ({ model, threshold: null }));

  /** @param {Taught} taught */
  function goBack({ previous, previous_threshold }) {
    const isGone = previous && !models.some(({ name }) => name === previous);
    return change(`cameras/${camera.id}`, (/** @type {Camera} */ { self_teaching }) => ({
      model: isGone ? null : previous,
      threshold: isGone ? null : previous_threshold,
      // Otherwise the next lesson would undo the user's choice.
      self_teaching: self_teaching === "adopt" ? "suggest" : self_teaching,
    }));
  }
  /** @param {string} name */
  async function remove(name) {
    const agreed = await confirmed(`Delete the model ${quoted(name)}?`, ["This cannot be undone."]);
    if (agreed) await send("DELETE", `models/${name}`);
  }

  const rows = models.toReversed().flatMap(({ name, cameras, taught }) => {
    const isUsed = name === camera.model;
    if (!taught || (taught.camera !== camera.id && !isUsed)) return [];
    // A threshold that suited the old model would overrule the one that the new model has learnt.
    const adopt = html`<${Action} class="primary" form=${form} run=${() => countWith(name)}>Adopt<//>`;
    const back = html`<${Action} form=${form} run=${() => goBack(taught)}>Go back<//>`;
    const about = html`<span class="quiet">${taught.self_taught && "self-taught on "}${moment(taught.time)}, from ${taught.trained_frames} frames</span>`;
    return html`
      <div key=${name} class="stack taught">
        <div class="row">
          <span class="grow"><b>${name}</b> ${about} ${isUsed && html`<span class="status online">in use</span>`}</span>
          ${editable && (isUsed ? back : adopt)}
          ${!cameras.length && html`<${Action} class="danger" form=${form} run=${() => remove(name)}>Delete<//>`}
        </div>
        <${Comparison} taught=${taught} cameraId=${camera.id} />
      </div>
    `;
  });
  if (!rows.length) return null;
  const fixed = html`
    <p class="quiet">
      This camera is set in the config file. To adopt a model, give its name there as the camera's <code>model</code>.
    </p>
  `;
  return html`
    <${Card} title="4. Choose the model">
      <p>The camera counts with ${camera.model ? html`<b>${camera.model}</b>` : "the service's own model"}.</p>
      ${camera.model_error && html`<${Notice} kind="warn">${sentence(`the model ${camera.model_error}`)}<//>`}
      ${camera.read_only && fixed}
      <${Outcome} form=${form} />
      <div class="rows">${rows}</div>
    <//>
  `;
}

/** @param {{ taught: Taught, cameraId: string }} props */
function Comparison({ taught, cameraId }) {
  const groups = comparisonOf(taught);
  const isModelLabelled = (taught.checked_frames ?? Infinity) < taught.trained_frames + taught.apart_frames;
  const verdict = verdictOf(groups.flatMap(({ rows }) => rows));
  /** @param {import("../../logic/comparison.js").Row} row */
  const row = ({ label, old, now, change }) => html`
    <tr>
      <th scope="row">${label}</th>
      <td>${old}</td>
      <td class=${change < 0 ? "good" : change > 0 ? "problem" : null}><b>${now}</b></td>
    </tr>
  `;
  const bodies = groups.map(
    ({ title, rows }) => html`
      <tbody>
        <tr><th scope="col">${title}</th><th scope="col">Old</th><th scope="col">New</th></tr>
        ${rows.map(row)}
      </tbody>
    `,
  );
  const audit = html`<a href="#/audit/${cameraId}">audit the camera</a>`;
  const advice = html`So few frames prove little. If you ${audit} before you fine-tune, both models are also compared on its crossings.`;
  return html`
    <table class="versus">${bodies}</table>
    <p class="verdict ${verdict.kind}">${verdict.text}</p>
    <p>${taught.gain && GAINS[taught.gain]}</p>
    <p class="quiet">${isModelLabelled && MODEL_LABELLED} The old model is ${taught.old.model}. ${!taught.audit && advice}</p>
  `;
}
