// The part of a camera's page that follows its frames: the heading, the picture, the drawing tools and the figures.

import { useRef, useState } from "preact/hooks";
import { get } from "../../data/http.js";
import { useLiveFrame } from "../../data/live.js";
import { useLoad, usePictureMode } from "../../data/load.js";
import { useAccess } from "../../data/session.js";
import { statusOf } from "../../logic/errors.js";
import { clamp } from "../../logic/lists.js";
import { describeShape, isSingle, shapesOf } from "../../logic/shapes.js";
import { counted, people, sentence, title, withNames } from "../../logic/words.js";
import { Button, Figure, Status } from "../../ui/basics.js";
import { Toggle } from "../../ui/fields.js";
import { Slot, useSlot } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { heatPicture } from "../../ui/paint.js";
import { Picture, whyNoPicture } from "../../ui/picture.js";
import { FlowTable, useFlows } from "./flows.js";
import { KINDS, ShapeForm, useShapeEdit } from "./shape-form.js";

/** @import { Camera, Children, Finding, FrameResult, ShapeKind } from "../../types.js" */
/** @import { Target } from "./shape-form.js" */

const USUAL_SIZE = { width: 640, height: 360 };

/**
 * `camera` is as it was last seen, and `live` is null while it cannot be asked about. The children go under the figures.
 * @param {{ camera: Camera, live: Camera | null, findings: Finding[], action: Children, notices: Children, children: Children }} props
 */
export function LiveView({ camera, live, findings, action, notices, children }) {
  const { pictures, mayChange } = useAccess();
  const stage = useRef(/** @type {HTMLElement | null} */ (null));
  function sidePx() {
    const { clientWidth = 0, clientHeight = 0 } = stage.current?.querySelector("canvas") ?? {};
    return clamp(Math.round(Math.max(clientWidth, clientHeight) * devicePixelRatio), 320, 1920);
  }
  const frame = useLiveFrame(camera.id, usePictureMode(live), sidePx);
  const { result, results, picture } = frame.value ?? {};
  const size = frame.last?.result ?? USUAL_SIZE;

  const [showsHeat, setShowsHeat] = useState(false);
  const heat = useLoad(showsHeat ? camera.id : null, {
    everyMs: 10_000,
    load: async (options) => heatPicture((await get(`cameras/${camera.id}/heatmap`, options)).seconds),
  });

  const flows = useFlows(camera);

  /** @type {import("../../ui/form.js").SlotState<Target>} */
  const slot = useSlot();
  const edit = useShapeEdit(camera, mayChange(camera) ? slot.subject : null, slot.opened);
  const offers = findings.flatMap(({ mask }) => (mask ? { kind: "offers", points: mask, label: "Not moving" } : []));
  const tools = /** @type {ShapeKind[]} */ (Object.keys(KINDS)).map(
    (kind) =>
      html`<${Button} onClick=${() => slot.open({ kind, id: isSingle(kind) ? kind : undefined })}>${KINDS[kind].tool}<//>`,
  );

  const waiting = !frame.error || statusOf(frame.error) === 503 ? "Waiting for a picture…" : "No picture";
  const pace =
    live?.status === "online" && `${size.width}×${size.height} · ${counted(live.analysed_fps, "frame")} a second`;
  return html`
    <div class="row">
      <h1>${title(camera)}</h1>
      <${Status} word=${live?.status ?? "unknown"} />
      <span class="quiet grow pace">${pace}</span>
      ${action}
    </div>
    <div class="stack">${notices}</div>
    <div class="columns">
      <section ref=${stage} class="card stage">
        <${Picture} label="The live picture" size=${size} picture=${picture} results=${results} frame=${result?.frame}
          heat=${heat.value} arrows=${flows.arrows} shapes=${[...edit.shapes, ...offers]} editing=${edit.editing}
          note=${picture ? "" : (whyNoPicture(camera, pictures) ?? waiting)} />
        ${edit.editing && html`<${Slot} slot=${slot}><${ShapeForm} camera=${camera} edit=${edit} onClose=${slot.close} /><//>`}
        <div class="row">
          <div class="row grow tools">${mayChange(camera) && tools}</div>
          <${Toggle} label="Heat map of the last day" value=${showsHeat} onChange=${setShowsHeat} />
          ${camera.zones.length > 1 && html`<${Toggle} label="Flows between zones" value=${flows.shown} onChange=${flows.show} />`}
        </div>
        ${flows.shown && html`<${FlowTable} camera=${camera} flows=${flows} />`}
      </section>
      <div class="stack">
        <${Figures} camera=${camera} result=${result} onEdit=${mayChange(camera) ? slot.open : null} />
        ${children}
      </div>
    </div>
  `;
}

/** @param {{ camera: Camera, result?: FrameResult, onEdit: ((target: Target) => void) | null }} props */
function Figures({ camera, result, onEdit }) {
  const shapes = shapesOf(camera);
  /** @param {import("../../logic/shapes.js").ListedShape} shape */
  function whyNoDensity({ kind, id }) {
    if (kind === "floor" && !camera.zones.length) return "People a m² are given for zones, so draw a zone too.";
    const cause = kind === "zones" && camera.density_errors[id];
    return cause && `No density. ${sentence(withNames(cause, camera))}`;
  }
  const rows = shapes.map(
    (shape) => html`
      <div key="${shape.kind}/${shape.id}" class="row entry">
        <div class="grow">
          <b class="swatch ${shape.kind}">${shape.label}</b>
          <p class="quiet">${describeShape(shape, result)}</p>
          <p class="warning">${whyNoDensity(shape)}</p>
        </div>
        ${onEdit && html`<${Button} onClick=${() => onEdit({ kind: shape.kind, id: shape.id })}>Edit<//>`}
      </div>
    `,
  );
  const unit = `${people(result?.count)} in view${result?.counter === "density" ? ", by density" : ""}`;
  const hint = "Draw a line to count in and out, or a zone to count who is inside and for how long.";
  return html`
    <section class="card">
      <div class="row figures">
        <${Figure} value=${result?.count} unit=${unit} />
        ${result?.visitors && html`<${Figure} value=${result.visitors.count} unit="different visitors" />`}
      </div>
      <div class="rows">${rows}</div>
      <p class="quiet">${onEdit && !shapes.length && hint}</p>
    </section>
  `;
}
