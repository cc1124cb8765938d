// A camera's recordings: the form that makes one, and their list.

import { useState } from "preact/hooks";
import { send } from "../../data/http.js";
import { useList, useLoad } from "../../data/load.js";
import { useAccess } from "../../data/session.js";
import { MINUTE_MS } from "../../logic/calendar.js";
import { InputError, statusOf } from "../../logic/errors.js";
import { clock, counted, duration, moment, sentence } from "../../logic/words.js";
import { Card, LoadError, Notice } from "../../ui/basics.js";
import { confirmed } from "../../ui/dialog.js";
import { NumberField, TextField } from "../../ui/fields.js";
import { Action, Form, Outcome, Submit, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";

/** @import { Camera, Recording, StoredPictures } from "../../types.js" */

const NEXT_STEP = { none: "Tally", begun: "Go on tallying", finished: "See the score" };
/** @param {number} bytes */
const megabytes = (bytes) => Math.ceil(bytes / 2 ** 20).toLocaleString();

/** @param {{ camera: Camera }} props */
export function Recordings({ camera }) {
  const path = `cameras/${camera.id}`;
  const recordings = useList(`${path}/recordings`, { everyMs: 1000 }).last;
  /** @type {import("../../data/load.js").Loaded<StoredPictures>} */
  const { last: pictures, error } = useLoad(`${path}/pictures`, { everyMs: 1000 });
  const form = useForm();
  const { write, operate } = useAccess();
  if (!pictures || !recordings || statusOf(error) === 404) return html`<${LoadError} error=${error} />`;

  async function eraseAll() {
    const lost =
      "Every recording, incident and frame for teaching is deleted at once, with its tally or marks. " +
      "The last audit's figures stay.";
    if (await confirmed("Delete all stored pictures of this camera?", [lost])) await send("DELETE", `${path}/pictures`);
  }
  const obstacle =
    (!operate && "Recording and tallying need the role operator.") ||
    (camera.privacy === "no_pictures" && "This camera's pictures are never shown, so it cannot be recorded.") ||
    (!camera.lines.length && "Draw a line on the camera's page first. An audit compares that line's count with yours.");
  const eraser = html`<${Action} class="danger" form=${form} run=${eraseAll}>Delete all stored pictures<//>`;
  return html`
    <div class="columns halves">
      <${Card} title="A new recording">
        <p>
          Record the camera at a busy time, and tally who crosses its line.
          You then see how well the machine's count agrees with yours.
        </p>
        ${obstacle ? html`<${Notice} kind="warn">${obstacle}<//>` : html`<${RecordForm} camera=${camera} days=${pictures.days} />`}
      <//>
      <${Card} title="Recordings">
        <div class="rows">
          ${recordings.map((each) => html`<${Row} key=${each.id} cameraId=${camera.id} recording=${each} form=${form} />`)}
        </div>
        <p class="quiet">${!recordings.length && "There are none."}</p>
        <${Outcome} form=${form} />
        <p class="quiet">The pictures of all cameras take ${megabytes(pictures.used_bytes)} of ${megabytes(pictures.max_bytes)} MB.</p>
        <div class="row">${write && pictures.items.length > 0 && eraser}</div>
      <//>
    </div>
  `;
}

/** @param {{ camera: Camera, days: number }} props */
function RecordForm({ camera, days }) {
  const [minutes, setMinutes] = useState(10);
  const form = useForm({ minutes });
  async function record() {
    const start = form.get("start") && new Date(form.get("start"));
    if (start && start < Date.now() - MINUTE_MS) {
      throw new InputError({ start: "That time has passed. Leave this empty to start now." });
    }
    await send("POST", `cameras/${camera.id}/recordings`, { seconds: 60 * form.get("minutes"), start });
    setMinutes(form.get("minutes"));
    form.reset();
  }
  return html`
    <${Form} form=${form} onSubmit=${record}>
      <div class="fields when">
        <${NumberField} label="Minutes" name="minutes" min="0.1" max="15" required hint="Up to 15. Aim for 50 crossings or more." />
        <${TextField} label="Start" name="start" type="datetime-local" hint="Leave it empty to start now." />
      </div>
      <${Notice} kind="gap">
        This stores pictures of people. They are deleted after ${counted(days, "day")}, or when you delete them.
        ${camera.privacy === "blur" && " You will see them blurred."}
      <//>
      <div class="row"><${Submit}>Record<//></div>
    <//>
  `;
}

/** @param {{ cameraId: string, recording: Recording, form: import("../../logic/form-state.js").FormState }} props */
function Row({ cameraId, recording, form }) {
  const { operate } = useAccess();
  const { id, state, error, start, tally } = recording;
  const path = `cameras/${cameraId}/recordings/${id}`;
  async function remove() {
    const lost = "Its pictures and its tally are deleted at once.";
    if (await confirmed("Delete this recording?", [lost])) await send("DELETE", path);
  }
  return html`
    <div class="row entry">
      <div class="grow">
        <b>${moment(start)}</b>
        <p class="quiet">${describe(recording)}</p>
        <p class="warning">${error && sentence(`It ${state === "done" ? "ended early" : "failed"}: ${error}`)}</p>
      </div>
      <div class="row tools">
        ${state === "done" && (operate || tally === "finished") && html`<a class="button primary" href="#/audit/${cameraId}/${id}">${NEXT_STEP[tally]}</a>`}
        ${operate && state === "recording" && html`<${Action} form=${form} run=${() => send("POST", `${path}/stop`)}>Stop<//>`}
        ${operate && html`<${Action} class="danger" form=${form} run=${remove}>Delete<//>`}
      </div>
    </div>
  `;
}

/** @param {Recording} recording */
function describe({ state, start, end, seconds, missing_s, expires }) {
  const planned_s = (Date.parse(end) - Date.parse(start)) / 1000;
  if (state === "waiting") return `It will record for ${duration(planned_s)}.`;
  if (state === "recording") return `Recording: ${clock(seconds)} of ${clock(planned_s)}`;
  if (state === "failed") return null;
  const gaps = missing_s >= 1 ? `, of which ${duration(missing_s)} had no pictures` : "";
  return `${duration(seconds)}${gaps} · kept until ${moment(expires)}`;
}
