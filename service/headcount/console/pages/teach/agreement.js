// How often the teacher and the camera's model agree, and the frames in which they differ.

import { useRef, useState } from "preact/hooks";
import { useLoad } from "../../data/load.js";
import { useAccess } from "../../data/session.js";
import { counted, moment, percent } from "../../logic/words.js";
import { Button, Card, LoadError } from "../../ui/basics.js";
import { positioned } from "../../ui/crosshair.js";
import { html } from "../../ui/html.js";
import { useFramePicture, usePainted } from "./frame.js";

/** @import { Agreed, Agreement, Camera, Difference } from "../../types.js" */

/** @type {(id: string) => Agreement | null | undefined} */
const useAgreement = (id) => useLoad(`cameras/${id}/agreement`, { everyMs: 10000 }).value;

/** @type {(light: string, figures: Agreed | null) => string} */
function worded(light, figures) {
  if (!figures) return `By ${light}, no frame has been compared yet.`;
  const { agreement, interval, frames } = figures;
  if (!interval) return `By ${light}, neither saw anybody in ${counted(frames, "frame")}.`;
  const range = interval.map(percent).join(" to ");
  return `By ${light}, it is ${percent(agreement)}, and likely ${range}, on ${counted(frames, "frame")}.`;
}

/** @param {{ agreement: Agreement }} props */
const Figures = ({ agreement: { day, night } }) => html`
  <p><b>Agreement with the teacher.</b> ${worded("day", day)} ${worded("night", night)}</p>
  <p class="quiet">The teacher is a model too, and the frames are hard ones, so this is not accuracy.</p>
`;

/**
 * The part of the Placement card.
 * @param {{ camera: Camera }} props
 */
export function SecondOpinion({ camera: { id } }) {
  const { write } = useAccess();
  const agreement = useAgreement(id);
  if (!agreement?.day && !agreement?.night) return null;
  const differing = counted(agreement.differences.length, "frame");
  return html`
    <${Figures} agreement=${agreement} />
    ${write && agreement.differences.length > 0 && html`<a href="#/teach/${id}">See where they differ, in ${differing}</a>`}
  `;
}

/** @param {{ id: string, mode: string | null }} props */
export function AgreementCard({ id, mode }) {
  const agreement = useAgreement(id);
  const [turned, setTurned] = useState(0);
  if (!agreement) return null;
  const { length } = agreement.differences;
  const place = ((turned % length) + length) % length;
  const shown = agreement.differences[place];
  const frames = html`
    <p>A yellow ring is a head that only the teacher sees, and a pink square one that only the camera's model sees.</p>
    <${Differing} id=${id} mode=${mode} difference=${shown} />
    <div class="row inline">
      <span class="grow" role="status">Difference ${place + 1} of ${length}${shown?.time && `, on ${moment(shown.time)}`}</span>
      <${Button} onClick=${() => setTurned(place - 1)}>Previous difference<//>
      <${Button} onClick=${() => setTurned(place + 1)}>Next difference<//>
    </div>
  `;
  return html`<${Card} title="A second opinion" class="agreement"><${Figures} agreement=${agreement} />${shown && frames}<//>`;
}

/** @param {{ id: string, mode: string | null, difference: Difference }} props */
function Differing({ id, mode, difference: { number, only_teacher, only_model } }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const picture = useFramePicture(`cameras/${id}/teaching/frames/${number}`, mode);
  usePainted(canvas, picture.value?.bitmap);
  const label = `Only the teacher sees ${counted(only_teacher.length, "head")}, and only the model ${only_model.length}.`;
  return html`
    <div class="easel">
      <div class="sheet" style=${{ "--ratio": String(picture.last?.ratio ?? 2) }} role="img" aria-label=${label}>
        <canvas ref=${canvas} />
        <div class="marks">
          ${only_teacher.map((head) => html`<i style=${positioned(head)} />`)}
          ${only_model.map((head) => html`<i class="model" style=${positioned(head)} />`)}
        </div>
      </div>
    </div>
    <${LoadError} error=${picture.error} />
  `;
}
