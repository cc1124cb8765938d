// The pictures from around an alert, played beside a chart of its figure.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { send } from "../data/http.js";
import { useStoredFrames } from "../data/live.js";
import { useCamera, useList, useLoad, usePictureMode } from "../data/load.js";
import { useAccess } from "../data/session.js";
import { useInstance } from "../data/store.js";
import { MEASURES } from "../logic/alerts.js";
import { Player } from "../logic/player.js";
import { moment, sentence, titleIn } from "../logic/words.js";
import { Card } from "../ui/basics.js";
import { AXIS, BLUE, FROM_ZERO, line } from "../ui/chart.js";
import { confirmed } from "../ui/dialog.js";
import { Choice } from "../ui/fields.js";
import { Action, Outcome, useForm } from "../ui/form.js";
import { html } from "../ui/html.js";
import { Picture, whyNoPicture } from "../ui/picture.js";
import { useWidth } from "../ui/size.js";
import { ReplayControls } from "./audit/replay.js";

/** @import Plot from "uplot" */
/** @import { Area, Camera, Measure, ServiceEvent, Size } from "../types.js" */
/** @typedef {{ time_s: number, value: number | null }} Moment */
/** @typedef {Size & { id: string, expires: string | null, frames: Moment[] }} Incident */

const SPAN_S = 10;

/** @param {{ event: ServiceEvent, owner: Camera | Area }} props */
export function Incidents({ event, owner }) {
  const ids =
    "doors" in owner ? [...new Set([...owner.zones, ...owner.doors].map(({ camera }) => camera))] : [owner.id];
  const [id, setId] = useState(ids[0]);
  const cameras = useList(ids.length > 1 ? "cameras" : null).last ?? undefined;
  const { value, last, error } = useLoad(`cameras/${id}/incidents/${event.id}`, { everyMs: 2000 });
  // Pictures outlast a change of their rule.
  if (!last && !owner.alerts.some((rule) => rule.id === event.alert && rule.keep_pictures)) return null;
  const options = ids.map((each) => [each, titleIn(cameras, each)]);
  const isComing = Math.abs(Date.now() - Date.parse(event.time)) < 1000 * SPAN_S;
  const why = error && (isComing ? "Waiting for the pictures…" : sentence(error.message));
  return html`
    ${ids.length > 1 && html`<div class="inline"><${Choice} label="Camera" options=${options} value=${id} onChange=${setId} /></div>`}
    ${value && html`<${Playback} key=${value.id} event=${event} cameraId=${id} incident=${value} />`}
    ${why && html`<${Card} title="Pictures"><p class="quiet">${why}</p><//>`}
  `;
}

/** @param {{ event: ServiceEvent, cameraId: string, incident: Incident }} props */
function Playback({ event, cameraId, incident }) {
  const { frames, expires } = incident;
  const camera = useCamera(cameraId);
  const path = `cameras/${cameraId}/pictures/${incident.id}`;
  const times = frames.map(({ time_s }) => time_s - frames[0].time_s);
  const player = useInstance((changed) => new Player(times, changed));
  // It grows until its time is over.
  player.times = times;
  useStoredFrames(player, path, usePictureMode(camera.value));

  const { write } = useAccess();
  const deleting = useForm();
  async function remove() {
    if (await confirmed("Delete these pictures?", ["The event stays."])) await send("DELETE", path);
  }
  const { picture, frame } = player;
  const { time_s, value } = frames[frame];
  const { label, worded } = MEASURES[/** @type {Measure} */ (event.measure)];
  const when = `${Math.abs(time_s).toFixed(1)} s ${time_s < 0 ? "before" : "after"} the alert`;
  return html`
    <div class="columns">
      <section class="card stage">
        <${Picture} label="The incident" size=${incident} picture=${picture} frame=${picture ? frame : null} shapes=${[]}
          results=${[]} note=${camera.last && whyNoPicture(camera.last, true)} />
        <${ReplayControls} player=${player} />
      </section>
      <${Card} title=${label}>
        <p class="moment">${when}: <b>${value === null ? "no figure" : worded(value)}</b></p>
        <${Trace} frames=${frames} limit=${event.below ?? event.above} atS=${time_s} />
        <div class="row">
          <span class="quiet grow">${expires && `Kept until ${moment(expires)}`}</span>
          ${write && html`<${Action} form=${deleting} class="danger" run=${remove}>Delete pictures<//>`}
        </div>
        <${Outcome} form=${deleting} />
      <//>
    </div>
  `;
}

/**
 * The figure and its limit, with a dot at the frame that is shown.
 * @param {{ frames: Moment[], limit: number | null, atS: number }} props
 */
function Trace({ frames, limit, atS }) {
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  const plot = useRef(/** @type {Plot | null} */ (null));
  const width = useWidth(root);
  useLayoutEffect(() => {
    const dot = { points: { show: true, size: 11, fill: BLUE } };
    /** @type {Plot.Options} */
    const options = {
      width: width || 100,
      height: 230,
      scales: { x: { time: false, range: [-SPAN_S, SPAN_S] }, y: FROM_ZERO },
      axes: [
        { ...AXIS, label: "Seconds from the alert", size: 28 },
        { ...AXIS, size: 40 },
      ],
      legend: { show: false },
      cursor: { show: false },
      series: [
        {},
        line("value", "", BLUE, { width: 2 }),
        line("limit", "", "#d9433b", { dash: [5, 4] }),
        line("now", "", BLUE, dot),
      ],
    };
    const made = new uPlot(options, [[], [], [], []], root.current ?? undefined);
    plot.current = made;
    return () => made.destroy();
  }, [width]);
  useLayoutEffect(() => {
    const now = frames.map(({ time_s, value }) => (time_s === atS ? value : null));
    plot.current?.setData([
      frames.map(({ time_s }) => time_s),
      frames.map(({ value }) => value),
      frames.map(() => limit),
      now,
    ]);
  }, [frames, limit, atS, width]);
  return html`<div ref=${root} class="chart" role="img" aria-label="Chart of the figure, with its limit as a dashed line" />`;
}
