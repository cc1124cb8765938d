// Correcting the heads of picked frames: a click adds a mark, or takes one away.

import { useMemo, useRef, useState } from "preact/hooks";
import { send } from "../../data/http.js";
import { useLoad } from "../../data/load.js";
import { clamp } from "../../logic/lists.js";
import { nearest } from "../../logic/outline.js";
import { counted } from "../../logic/words.js";
import { Button, Card, LoadError } from "../../ui/basics.js";
import {
  boxOf,
  CROSSHAIR_KEYS,
  Crosshair,
  isShortcut,
  MIDDLE,
  movedBy,
  placeOf,
  positioned,
} from "../../ui/crosshair.js";
import { mayDiscard } from "../../ui/dialog.js";
import { Choice, HeldField } from "../../ui/fields.js";
import { Form, Submit, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { useWidth } from "../../ui/size.js";
import { useFramePicture, usePainted } from "./frame.js";

/** @import { FrameSummary, PickedFrame, Point, Size } from "../../types.js" */

const ZOOMS = [1, 2, 4].map((zoom) => [zoom, zoom > 1 ? `${zoom}×` : "Whole"]);
const MIN_RADIUS_PX = 5;
const MAX_RADIUS_PX = 22;
const USUAL_HEAD = 0.025;
const TEACHERS =
  "The marks are the teacher's, and the most doubtful frames come first. Look closely at the dashed boxes.";
const KEYS = `${CROSSHAIR_KEYS} Enter adds a mark there, or takes it away.`;

/** @param {{ path: string, frames: FrameSummary[], mode: string | null }} props */
export function Correcting({ path, frames, mode }) {
  const [number, setNumber] = useState((frames.find((each) => !each.checked) ?? frames[0]).number);
  const [zoom, setZoom] = useState(1);
  const root = useRef(null);
  const own = `${path}/frames/${number}`;
  /** @type {import("../../data/load.js").Loaded<PickedFrame>} */
  const marks = useLoad(own);
  const picture = useFramePicture(own, mode);
  // Marks are edited and saved only while they are seen together with their own picture.
  const frame = picture.value && marks.value;

  const [saved, setSaved] = useState(/** @type {PickedFrame | null} */ (null));
  const form = useForm((saved?.number === number ? saved : marks.value) ?? {}, number);
  const earlier = useMemo(() => /** @type {Point[][]} */ ([]), [number]);
  /** @type {Point[]} */
  const heads = (frame && form.get("heads")) ?? [];
  /** @param {Point[]} next */
  function edit(next) {
    if (!frame || form.busy) return;
    earlier.push(heads);
    form.set("heads", next);
  }

  const unchecked = frames.filter((each) => !each.checked && each.number !== saved?.number);
  async function save() {
    if (!frame) return;
    setSaved(await send("PUT", own, { heads }));
    form.reset();
    const others = unchecked.filter((each) => each.number !== number);
    const later = frames.slice(place);
    const next = later.find((each) => others.includes(each)) ?? others[0] ?? later[0];
    if (next) setNumber(next.number);
  }

  const strip = frames.map(
    (each, n) => html`
      <${Button} key=${each.number} class=${each.checked ? "checked" : null} aria-current=${each.number === number ? "true" : null}
        aria-label="Frame ${n + 1}${each.checked ? ", checked" : ""}"
        onClick=${async () => (await mayDiscard(root.current)) && setNumber(each.number)}>${n + 1}<//>
    `,
  );
  const place = frames.findIndex((each) => each.number === number) + 1;
  const done = html`<span class="quiet">${frames.length - unchecked.length} of ${frames.length} checked</span>`;
  return html`
    <${Card} title="2. Correct the heads" actions=${done}>
      <p>
        Click the middle of each head that has no mark, and click a wrong mark to take it away. Mark every head,
        because the model learns that whatever has no mark is no head. Then save, also if nothing was wrong.
      </p>
      <p class="quiet">${frames.some((each) => each.labelled) && TEACHERS}</p>
      <div ref=${root}>
        <${Form} form=${form} onSubmit=${save}>
          <${Sheet} picture=${frame && picture.value?.bitmap} ratio=${picture.last?.ratio ?? 2} zoom=${zoom} heads=${heads}
            doubtful=${frame?.doubtful ?? []} headSize=${frame?.head_size ?? USUAL_HEAD} onChange=${edit} />
          <div class="row inline">
            <b class="grow" role="status">${frame && `Frame ${place} of ${frames.length}: ${counted(heads.length, "head")}`}</b>
            <${Choice} label="Zoom" options=${ZOOMS} value=${zoom} onChange=${setZoom} />
            <${Button} aria-disabled=${!earlier.length} onClick=${() => earlier.length && form.set("heads", earlier.pop())}>Undo<//>
            <${Submit} aria-disabled=${!frame}>Save and next<//>
          </div>
          <${HeldField} name="heads" />
          <p class="good">${!unchecked.length && "Every frame is checked."}</p>
        <//>
      </div>
      <${LoadError} error=${marks.error ?? picture.error} />
      <div class="row tools strip">${strip}</div>
    <//>
  `;
}

/** @param {number[]} box */
const boxed = ([left, top, right, bottom]) => ({
  inset: [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" "),
});

/**
 * The frame with its marks. `headSize` is a fraction of its width.
 * @param {{ picture?: ImageBitmap | null, ratio: number, zoom: number, heads: Point[], doubtful: number[][], headSize: number, onChange: (heads: Point[]) => void }} props
 */
function Sheet({ picture, ratio, zoom, heads, doubtful, headSize, onChange }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const [cross, setCross] = useState(MIDDLE);
  const radiusPx = clamp(0.6 * headSize * useWidth(canvas), MIN_RADIUS_PX, MAX_RADIUS_PX * zoom);
  usePainted(canvas, picture);

  /** @type {(place: Point, size: Size) => void} */
  function toggle(place, size) {
    const index = nearest(heads, place, size, radiusPx);
    onChange(index < 0 ? [...heads, place] : heads.toSpliced(index, 1));
  }
  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const place = movedBy(event, cross, heads);
    if (isShortcut(event) || !(place || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (place) setCross(place);
    else toggle(cross, boxOf(event));
  }
  const style = { "--ratio": String(ratio), "--zoom": String(zoom), "--radius": `${radiusPx}px` };
  return html`
    <div class="easel">
      <div class="sheet" style=${style} role="application" tabindex="0" aria-label="The frame to correct. ${KEYS}"
        onKeyDown=${onKeyDown} onClick=${(/** @type {MouseEvent} */ event) => toggle(placeOf(event), boxOf(event))}>
        <canvas ref=${canvas} />
        <div class="doubts">${doubtful.map((box) => html`<i style=${boxed(box)} />`)}</div>
        <div class="marks">${heads.map((head) => html`<i style=${positioned(head)} />`)}</div>
        <${Crosshair} place=${cross} />
        <span class="key-help" aria-hidden="true">${KEYS}</span>
      </div>
    </div>
  `;
}
