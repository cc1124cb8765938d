// The cards on a camera's page that tell how far to trust its count: its placement, and its last audit.

import { request, saveFile } from "../../data/http.js";
import { useLoad } from "../../data/load.js";
import { change } from "../../data/save.js";
import { useAccess } from "../../data/session.js";
import { describeScore } from "../../logic/audit.js";
import { statusOf } from "../../logic/errors.js";
import { newId } from "../../logic/items.js";
import { same } from "../../logic/lists.js";
import { duration, listed, moment, people, percent, sentence, settingName } from "../../logic/words.js";
import { Card, Figure, Notice } from "../../ui/basics.js";
import { Action, Outcome, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { SecondOpinion } from "../teach/agreement.js";

/** @import { Camera, LastAudit, Placement, Point, StoredPictures } from "../../types.js" */
/** @import { Loaded } from "../../data/load.js" */

const ENOUGH_PEOPLE = 10;

/** @param {{ camera: Camera, placement: Loaded<Placement> }} props */
export function PlacementCard({ camera, placement: { value: check, error } }) {
  const { mayChange } = useAccess();
  const form = useForm();
  /** @param {Point[]} points */
  const mask = (points) =>
    change(`cameras/${camera.id}`, (/** @type {Camera} */ { masks }) => {
      const isThere = masks.some((each) => same(each.points, points));
      return { masks: isThere ? masks : [...masks, { id: newId("still head", "mask"), name: "Still head", points }] };
    });
  const findings = check?.findings.map(
    ({ kind, problem, advice, mask: points }) => html`
      <div key="${kind} ${problem} ${points}" class="notice warn row" data-kind=${kind}>
        <div class="grow"><p><b>${problem}</b></p><p class="advice">${sentence(advice)}</p></div>
        ${points && mayChange(camera) && html`<${Action} form=${form} run=${() => mask(points)}>Mask it<//>`}
      </div>
    `,
  );
  return html`
    <${Card} title="Placement" class="placement">
      ${findings}
      ${check ? html`<${Basis} check=${check} />` : html`<p class="quiet">${error ? "The placement cannot be checked just now." : "–"}</p>`}
      <${SecondOpinion} camera=${camera} />
      <${Outcome} form=${form} />
    <//>
  `;
}

/** @param {{ check: Placement }} props */
function Basis({ check: { findings, people: count, watched_s } }) {
  const verdict =
    count >= ENOUGH_PEOPLE
      ? html`<p class="good">Nothing was found that will hurt the count.</p>`
      : html`<p>Nothing is wrong so far, but too few people have walked by to be sure.</p>`;
  const who = count ? `about ${count} ${people(count)}` : "nobody";
  return html`
    ${!findings.length && verdict}
    ${watched_s > 0 && html`<p class="quiet">From the last ${duration(watched_s)}, in which ${who} walked by.</p>`}
  `;
}

/** @param {{ id: string }} props */
export function LastAuditCard({ id }) {
  const { operate, pictures: sees } = useAccess();
  /** @type {Loaded<LastAudit>} */
  const { value: audit, error } = useLoad(`cameras/${id}/audit`, { everyMs: 3000 });
  /** @type {Loaded<StoredPictures>} */
  const pictures = useLoad(sees ? `cameras/${id}/pictures` : null, { everyMs: 5000 });
  const expiries = pictures.value?.items.map(({ expires }) => expires) ?? [];
  const expires = expiries.sort().at(-1);
  const none = statusOf(error) === 404 ? "Nobody has checked this camera's count against a tally yet." : "–";
  const stored = html`
    <p class="quiet">
      Pictures of this camera are stored, until ${moment(expires ?? 0)} at the latest. <a href="#/audit/${id}">${operate ? "See or delete them" : "See them"}</a>
    </p>
  `;
  return html`
    <${Card} title="Last audit" class="audit" actions=${operate && html`<a class="button" href="#/audit/${id}">Audit the count</a>`}>
      ${audit ? html`<${AuditFigures} id=${id} audit=${audit} sees=${sees} />` : html`<p class="quiet">${none}</p>`}
      ${expires && stored}
    <//>
  `;
}

/** @param {{ id: string, audit: LastAudit, sees: boolean }} props */
function AuditFigures({ id, audit, sees }) {
  const form = useForm();
  const download = async () => saveFile((await request(`cameras/${id}/audit.html`)).blob, `${id}-audit.html`);
  const changed = [...audit.changed_settings.map(settingName), ...(audit.model_changed ? ["the model"] : [])];
  const validity = changed.length
    ? html`<${Notice} kind="warn">This has changed since, so the score may no longer hold: ${listed(changed)}.<//>`
    : html`<p class="good">The settings and the model are as they were then.</p>`;
  const details = sees && audit.recording && html`<a href="#/audit/${id}/${audit.recording}">See the details</a>`;
  return html`
    <div class="row figures"><${Figure} value=${percent(audit.f1)} unit="agreement (F1)" /></div>
    <p>${describeScore(audit)}</p>
    ${validity}
    ${!audit.finished && html`<${Notice} kind="warn">Its tally is being corrected, so the score may change.<//>`}
    <div class="row">
      <p class="quiet grow">Recorded on ${moment(audit.recorded)}. ${details}</p>
      <${Action} form=${form} run=${download}>Download as a page<//>
    </div>
    <${Outcome} form=${form} />
  `;
}
