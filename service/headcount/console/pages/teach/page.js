// Teaching at one camera: picking frames, correcting them, fine-tuning, and choosing the model.

import { useState } from "preact/hooks";
import { get, list, request, saveFile, send } from "../../data/http.js";
import { useCamera, useLoad, usePictureMode } from "../../data/load.js";
import { statusOf } from "../../logic/errors.js";
import { counted, duration, moment, sentence, title } from "../../logic/words.js";
import { Card, LoadError, Notice, PageHeading, Pending } from "../../ui/basics.js";
import { confirmed } from "../../ui/dialog.js";
import { Choice } from "../../ui/fields.js";
import { Action, Outcome, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { AgreementCard } from "./agreement.js";
import { Correcting } from "./correcting.js";
import { Models } from "./models.js";
import { Progress, SelfTeaching } from "./self-teaching.js";

/** @import { Camera, PageProps, Teaching } from "../../types.js" */

const ENOUGH_FRAMES = 30;
const BLURRED =
  "This camera blurs people, so heads cannot be corrected by hand. Self-teaching still works: " +
  "the teacher and the model see the sharp frames, which never leave the service.";
const SPANS = [
  [10, "10 minutes"],
  [2, "2 minutes"],
  [60, "An hour"],
  [480, "8 hours"],
  [1440, "A day"],
];

/** @param {PageProps} props */
export function TeachPage({ id }) {
  const { value: live, last: camera, error } = useCamera(id);
  const mode = usePictureMode(live);
  if (!camera) return html`<${Pending} error=${error} />`;
  return html`
    <${PageHeading} title="Teach the model"><a href="#/cameras/${id}">Back to ${title(camera)}</a><//>
    <${Steps} camera=${camera} mode=${mode} />
  `;
}

/** @param {{ camera: Camera, mode: string | null }} props */
function Steps({ camera, mode }) {
  const path = `cameras/${camera.id}/teaching`;
  const { last, error } = useLoad(path, {
    everyMs: 700,
    async load(options) {
      // A model is stored before its training is done, so in this order it is never missed.
      const reply = await get(path, options).catch((error) => (error.status === 409 ? error : Promise.reject(error)));
      const [teaching, refusal] = reply instanceof Error ? [null, reply] : [/** @type {Teaching} */ (reply), null];
      return { teaching, refusal, models: await list("models", options) };
    },
  });
  if (!last) return html`<${LoadError} error=${error} />`;
  const { teaching, refusal, models } = last;
  const isClosed = camera.privacy === "no_pictures";
  const isLabelled = teaching?.frames.some((each) => each.labelled);
  const isBusy = teaching?.picking_s !== null || teaching?.labelling?.state === "running";
  const isReady = !isClosed && teaching && teaching.frames.length > 0 && (!isBusy || isLabelled);
  const isByHand = camera.self_teaching === "off";
  const cannot = teaching?.cannot_train && sentence(teaching.cannot_train);
  return html`
    <${LoadError} error=${refusal ?? (statusOf(error) ? error : null)} />
    ${isClosed && html`<${Notice} kind="warn">This camera's pictures are never shown, so it cannot be taught.<//>`}
    ${cannot && html`<${Notice} kind="warn">${cannot} Until then, you can correct frames and download the labels.<//>`}
    ${teaching && !isClosed && html`<${SelfTeaching} teaching=${teaching} camera=${camera} />`}
    ${isReady && isLabelled && html`<${AgreementCard} id=${camera.id} mode=${mode} />`}
    ${teaching && (teaching.id || (!isClosed && isByHand)) && html`<${Picking} path=${path} teaching=${teaching} camera=${camera} />`}
    ${isReady && camera.privacy === "blur" && html`<${Card} title="2. Correct the heads"><p>${BLURRED}</p><//>`}
    ${isReady && camera.privacy !== "blur" && html`<${Correcting} key="${teaching.id} ${isLabelled}" path=${path} frames=${teaching.frames} mode=${mode} />`}
    ${isReady && html`<${Training} path=${path} teaching=${teaching} camera=${camera} />`}
    <${Models} models=${models} camera=${camera} />
  `;
}

/** @typedef {{ path: string, teaching: Teaching, camera: Camera }} StepProps */

/** @param {StepProps} props */
function Picking({ path, teaching, camera }) {
  const { id, frames, picking_s, picking_error, expires, labelling } = teaching;
  const [minutes, setMinutes] = useState(10);
  const form = useForm();
  async function forget() {
    const lost = "Your corrections go with them, and a fine-tuning that runs is stopped. Taught models stay.";
    if (await confirmed("Delete these frames?", [lost])) await send("DELETE", path);
  }
  const actions = html`
    ${picking_s !== null && html`<${Action} form=${form} run=${() => send("DELETE", `${path}/picking`)}>Stop and keep these<//>`}
    ${id && html`<${Action} class="danger" form=${form} run=${forget}>Delete frames<//>`}
  `;
  const cancel = html`<${Action} form=${form} run=${() => send("DELETE", `${path}/labelling`)}>Do without the teacher<//>`;
  const before = html`
    <p>
      The service watches the camera, and keeps up to 40 frames that differ from each other and that the model is
      unsure of. Choose a time with both quiet and busy moments.
    </p>
    <p class="quiet">
      This stores pictures of people on the service's disk. They expire by themselves, and you can delete them at any time.
      The teacher then labels them, and is fetched at its first use.
    </p>
    <div class="row inline">
      <${Choice} label="Watch for" options=${SPANS} value=${minutes} onChange=${setMinutes} />
      <${Action} class="primary" form=${form} run=${() => send("POST", `${path}/picking`, { minutes })}>Pick frames<//>
    </div>
  `;
  const picked = `Picked ${counted(frames.length, "frame")}`;
  const during = html`
    <p>${picked} so far. It goes on for ${duration(picking_s ?? 0)}, also if you leave this page.</p>
    ${camera.status !== "online" && html`<${Notice} kind="warn">The camera is ${camera.status}, so no frames are coming.<//>`}
  `;
  const tooFew = `A model learns better from ${ENOUGH_FRAMES} frames or more. To get more, delete these, and pick for longer or at a busier time.`;
  const after = html`
    <p>${picked}. <span class="quiet">They are stored until ${moment(expires)}.</span></p>
    <p class="warning">${frames.length < ENOUGH_FRAMES && tooFew}</p>
  `;
  return html`
    <${Card} title="1. Pick frames" actions=${actions}>
      ${picking_s !== null ? during : id ? after : before}
      ${labelling?.state === "running" && html`<${Progress} job=${labelling} label="Labelling">${cancel}<//>`}
      ${labelling?.state === "failed" && html`<${Notice} kind="warn">${sentence(`the teacher could not label the frames: ${labelling.error}`)}<//>`}
      ${picking_error && html`<${Notice} kind="warn">${sentence(`picking ended early: ${picking_error}`)}<//>`}
      <${Outcome} form=${form} />
    <//>
  `;
}

/** @param {StepProps} props */
function Training({ path, teaching: { frames, too_few, cannot_train, training }, camera }) {
  const form = useForm();
  const checked = frames.filter((each) => each.checked).length;
  const { state, gain, error } = training ?? {};
  const download = async () => saveFile((await request(`${path}/labels.zip`)).blob, `${camera.id}-labels.zip`);
  /** @type {Record<string, unknown>} */
  const byState = {
    running: html`
      <${Progress} job=${training} label="Fine-tuning">
        <${Action} form=${form} run=${() => send("DELETE", `${path}/training`)}>Cancel<//>
      <//>
    `,
    failed: html`<${Notice} kind="bad">${sentence(`fine-tuning failed: ${error}`)} The camera's model is unchanged.<//>`,
    cancelled: html`<p class="quiet">Fine-tuning was cancelled.</p>`,
    done: html`
      <p class="good">Fine-tuning is done.</p>
      <p>${gain && gain !== "clear" && "The new model was not clearly better, so it was not kept."}</p>
      <p class="warning">${error && sentence(`the models were not compared on the audit: ${error}`)}</p>
    `,
  };
  const cannotStart = Boolean(cannot_train || too_few) || state === "running";
  return html`
    <${Card} title="3. Fine-tune">
      <p>
        The model learns from the frames that you have checked, and from the teacher's labels of the others. That takes
        a few minutes on an idle machine. The cameras come first, and count on as they are.
      </p>
      <p class="quiet">${too_few && sentence(too_few)}</p>
      ${state && byState[state]}
      <div class="row">
        <${Action} class="primary" disabled=${cannotStart} form=${form} run=${() => send("POST", `${path}/training`)}>Fine-tune<//>
        <${Action} disabled=${!checked} form=${form} run=${download}>Download labels<//>
      </div>
      <${Outcome} form=${form} />
    <//>
  `;
}
