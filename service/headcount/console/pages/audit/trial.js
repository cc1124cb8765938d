// Trying a moved line or other settings on a recording, and giving them to the camera.

import { useState } from "preact/hooks";
import { get, getUnless, send } from "../../data/http.js";
import { useLoad } from "../../data/load.js";
import { change } from "../../data/save.js";
import { useAccess } from "../../data/session.js";
import { TRIED, trialChanges } from "../../logic/audit.js";
import { InputError } from "../../logic/errors.js";
import { listed, quoted, sentence, settingName, title } from "../../logic/words.js";
import { Button, Card, Folded } from "../../ui/basics.js";
import { Choice, HeldField } from "../../ui/fields.js";
import { Action, Form, Submit, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { ModelField, SamplingFields, ThresholdField, TrackingFields } from "../camera/fields.js";

/** @import { AnalysisSettings, Point, Shape, Trial } from "../../types.js" */
/** @import { Replay } from "./page.js" */

const ANCHORS = Object.entries({ head: "Heads", foot: "Feet" });

/**
 * Settings as the form holds them, with two fields for each line.
 * @param {AnalysisSettings} settings
 */
function forForm({ lines, ...others }) {
  const ofLines = lines.map(({ id, points, anchor }) => ({ [`points-${id}`]: points, [`anchor-${id}`]: anchor }));
  return Object.assign(others, ...ofLines);
}

/**
 * The state that the trial's form, the picture and the score share. `lines` are as the form has them.
 * @param {Replay} replay
 */
export function useTrial({ path, recording: { settings } }) {
  const loaded = useLoad(`${path}/trial`, {
    everyMs: 1000,
    load: async (options) => ({
      trial: /** @type {Trial | null} */ (await getUnless(`${path}/trial`, [404], options)),
    }),
  });
  const trial = loaded.last?.trial ?? null;
  // The form stays as it was sent, also before the service has been asked about that trial.
  const [sent, setSent] = useState(/** @type {Partial<AnalysisSettings> | null} */ (null));
  const form = useForm(forForm({ ...settings, ...(sent ?? trial?.changes) }));
  const [moving, setMoving] = useState(/** @type {string | null} */ (null));

  /** @type {Shape[]} */
  const lines = settings.lines.map((line) => ({
    ...line,
    points: form.get(`points-${line.id}`),
    anchor: form.get(`anchor-${line.id}`),
  }));
  const onChange = (/** @type {Point[]} */ points) => form.set(`points-${moving}`, points);
  const editing = moving ? { key: moving, points: form.get(`points-${moving}`), least: 2, most: 16, onChange } : null;
  /** @param {Partial<AnalysisSettings>} changes */
  function settle(changes) {
    setSent(changes);
    setMoving(null);
    form.reset();
  }
  return { trial, form, lines, editing, move: setMoving, settle };
}

/** @param {{ replay: Replay, trying: ReturnType<typeof useTrial> }} props */
export function TrialCard({ replay, trying: { trial, form, lines, editing, move, settle } }) {
  const path = `${replay.path}/trial`;
  const isOnly = lines.length === 1;

  async function start() {
    const unfinished = lines.find((line) => line.points.length < 2);
    if (unfinished) throw new InputError({ [`points-${unfinished.id}`]: "Put 2 points on the picture." });
    const body = { ...Object.fromEntries(TRIED.map((name) => [name, form.get(name)])), lines };
    settle((await send("POST", path, body)).changes);
  }
  async function startOver() {
    await send("DELETE", path);
    settle({});
  }
  const movers = lines.map(
    (line) => html`<${Button} onClick=${() => move(line.id)}>Move ${isOnly ? "the line" : quoted(title(line))}<//>`,
  );
  const anchors = lines.map(
    (line) =>
      html`<${Choice} label=${isOnly ? "Goes by" : `${title(line)} goes by`} name="anchor-${line.id}" options=${ANCHORS} />`,
  );
  return html`
    <${Card} title="Try a change on this recording" class="trial">
      <${Form} form=${form} onSubmit=${start}>
        <div class="row tools">${movers}</div>
        <p class="quiet">${editing && "Drag the line's points on the picture, or draw it anew. Then press Try."}</p>
        ${lines.map((line) => html`<${HeldField} name="points-${line.id}" />`)}
        <${Folded} summary="Other settings">
          <div class="fields">
            ${anchors}
            <${ThresholdField} />
            <${SamplingFields} mostFps=${replay.recording.settings.fps || undefined} />
          </div>
          <${ModelField} />
          <${TrackingFields} />
        <//>
        <div class="row"><${Submit}>Try<//><${Action} run=${startOver}>Start over<//></div>
        ${trial && html`<${Progress} replay=${replay} trial=${trial} />`}
      <//>
    <//>
  `;
}

/** @param {{ replay: Replay, trial: Trial }} props */
function Progress({ replay: { path, camera, recording }, trial }) {
  const { mayChange } = useAccess();
  if (trial.state === "running") {
    return html`
      <p class="quiet">The recording is being analysed again. You can leave this page meanwhile.</p>
      <progress value=${trial.progress} aria-label="Progress of the trial" />
    `;
  }
  if (trial.state !== "done") return html`<p class="problem">${sentence(`The trial failed: ${trial.error}`)}</p>`;
  const changed = Object.keys(trial.changes).map(settingName);
  if (!changed.length) return html`<p>The trial changes nothing.</p>`;

  async function adopt() {
    await change(`cameras/${camera.id}`, (stored) => trialChanges(stored, recording.settings, trial.changes));
    const others = (await get(`${path}/trial`)).camera_differs.map(settingName);
    const what = others.length
      ? `The camera has the trial's changes now, but it differs from what was scored in ${listed(others)}.`
      : "The camera has these settings now.";
    return `${what} Audit it again on a new recording to be sure of them.`;
  }
  return html`
    <p>The trial changes ${listed(changed)}. Its score is in the table.</p>
    <div class="row">${mayChange(camera) && html`<${Action} run=${adopt}>Give these settings to the camera<//>`}</div>
  `;
}
