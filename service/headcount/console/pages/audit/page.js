// A camera's audits: the list of its recordings, or one recording with its tally or its score.

import { useState } from "preact/hooks";
import { get } from "../../data/http.js";
import { useStoredFrames } from "../../data/live.js";
import { useCamera, useLoad, usePictureMode } from "../../data/load.js";
import { useAccess } from "../../data/session.js";
import { useInstance } from "../../data/store.js";
import { Player } from "../../logic/player.js";
import { title } from "../../logic/words.js";
import { LoadError, Notice, PageHeading, Pending } from "../../ui/basics.js";
import { html } from "../../ui/html.js";
import { Recordings } from "./recordings.js";
import { Review } from "./review.js";
import { Tallying } from "./tally.js";

/** @import { Camera, PageProps, Recording, Size } from "../../types.js" */

/** @param {PageProps} props */
export function AuditPage({ id, part }) {
  const { value: live, last: camera, error } = useCamera(id);
  const mode = usePictureMode(live);
  if (!camera) return html`<${Pending} error=${error} />`;
  const back = part
    ? html`<a href="#/audit/${id}">All recordings</a>`
    : html`<a href="#/cameras/${id}">Back to the camera</a>`;
  const body = part
    ? html`<${OneRecording} camera=${camera} id=${part} mode=${mode} />`
    : html`<${Recordings} camera=${camera} />`;
  return html`
    <${PageHeading} title="Audit of ${title(camera)}">${back}<//>
    ${body}
  `;
}

/** @param {{ camera: Camera, id: string, mode: string | null }} props */
function OneRecording({ camera, id, mode }) {
  const path = `cameras/${camera.id}/recordings/${id}`;
  const isClosed = camera.privacy === "no_pictures";
  const { last, error } = useLoad(`${path} ${isClosed}`, {
    load: (options) => Promise.all([path, `${path}/frames`].map((each) => get(each, options))),
  });
  // A tally that is under way stays, without its pictures, so that none of it is lost.
  return html`
    <${LoadError} error=${error} />
    ${last && html`<${Replayed} path=${path} camera=${camera} recording=${last[0]} frames=${last[1]} mode=${mode} />`}
  `;
}

/**
 * What the tally and the review of a recording share.
 * @typedef {{ path: string, camera: Camera, recording: Recording, size: Size, player: Player }} Replay
 */

/** @param {{ path: string, camera: Camera, recording: Recording, frames: Size & { times: number[] }, mode: string | null }} props */
function Replayed({ path, camera, recording, frames, mode }) {
  const { operate } = useAccess();
  const player = useInstance((changed) => new Player(frames.times, changed));
  const [isScored, setScored] = useState(recording.tally === "finished");
  // The machine's count is not asked for until the tally is finished, so it cannot sway it.
  const { value, error } = useLoad(`${path}/${isScored ? "score" : "tally"}`);

  useStoredFrames(player, `cameras/${camera.id}/pictures/${recording.id}`, mode);

  if (!value) return html`<${LoadError} error=${error} />`;
  /** @type {Replay} */
  const replay = { path, camera, recording, size: frames, player };
  if (isScored) return html`<${Review} replay=${replay} score=${value} onCorrect=${() => setScored(false)} />`;
  if (!operate) return html`<${Notice} kind="warn">An operator has yet to tally this recording.<//>`;
  return html`<${Tallying} replay=${replay} stored=${value} onDone=${() => setScored(true)} />`;
}
