// Turning self-teaching on and off, and telling where it stands.

import { change } from "../../data/save.js";
import { useAccess } from "../../data/session.js";
import { sentence } from "../../logic/words.js";
import { Card, Notice } from "../../ui/basics.js";
import { Action, Outcome, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";

/** @import { Camera, Teaching, TeachingJob } from "../../types.js" */

/** @type {Record<string, string>} */
const STAGES = {
  preparing: "Getting ready",
  labelling: "The teacher is labelling",
  training: "Learning",
  exporting: "Making the model fast",
  scoring: "Comparing old and new",
  auditing: "Comparing them on the audit",
};
/** @type {Record<string, string>} */
const MODES = {
  off:
    "The camera can teach itself, and you label nothing. A large, slow model labels some of its frames, " +
    "and the camera takes a new model only if that is clearly better.",
  adopt: "Self-teaching is on. The camera adopts a new model if it is clearly better, and you can go back.",
  suggest: "Self-teaching is on. A model that is clearly better is suggested here and among the events.",
};

/** @param {{ job: TeachingJob, label: string, children?: unknown }} props */
export const Progress = ({ job: { stage, progress }, label, children }) => html`
  <div class="row">
    <progress class="grow" value=${progress} aria-label=${label} />
    <span class="quiet">${STAGES[stage]}, ${Math.floor(100 * progress)}%</span>
    ${children}
  </div>
`;

/** @param {{ teaching: Teaching, camera: Camera }} props */
export function SelfTeaching({ teaching: { cannot_teach_itself: cannot }, camera }) {
  const { mayChange } = useAccess();
  const form = useForm();
  const mode = camera.self_teaching;
  /** @type {(self_teaching: string, text: string) => unknown} */
  const button = (self_teaching, text) => html`
    <${Action} key=${text} class=${mode === "off" ? "primary" : null} disabled=${mode === "off" && Boolean(cannot)} form=${form}
      run=${() => change(`cameras/${camera.id}`, () => ({ self_teaching }))}>${text}<//>
  `;
  const other = mode === "adopt" ? button("suggest", "Only suggest") : button("adopt", "Adopt by itself");
  const buttons = mode === "off" ? button("adopt", "Let it teach itself") : [other, button("off", "Turn off")];
  const fixed = html`<p class="quiet">This camera is set in the config file, so give its <code>self_teaching</code> there.</p>`;
  return html`
    <${Card} title="Self-teaching">
      <p role="status">${MODES[mode]}</p>
      <p class="quiet">
        It stores pictures of people on the service's disk, which expire by themselves, and it fetches the teacher's
        510 MB once. No picture leaves the service.
      </p>
      ${cannot && html`<${Notice} kind="warn">${sentence(`it cannot teach itself: ${cannot}`)}<//>`}
      ${mayChange(camera) && html`<div class="row">${buttons}</div>`}
      ${camera.read_only && fixed}
      <${Outcome} form=${form} />
    <//>
  `;
}
