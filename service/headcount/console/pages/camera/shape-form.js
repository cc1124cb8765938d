// The form that adds, changes or deletes one of a camera's lines, zones, masks, floor and crop.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { list } from "../../data/http.js";
import { change } from "../../data/save.js";
import { areasAffected } from "../../logic/areas.js";
import { InputError } from "../../logic/errors.js";
import { randomEnding, withItem } from "../../logic/items.js";
import { turned } from "../../logic/outline.js";
import { isSingle, shapesOf, storedSingle } from "../../logic/shapes.js";
import { listed, quoted, title } from "../../logic/words.js";
import { Button, IdNote } from "../../ui/basics.js";
import { confirmed } from "../../ui/dialog.js";
import { Choice, HeldField, NameField, NumberField, Ticks } from "../../ui/fields.js";
import { Action, Form, FormButtons, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";

/** @import { Camera, Drawing, Point, ShapeKind } from "../../types.js" */
/** @typedef {{ kind: ShapeKind, id?: string }} Target a new shape has no `id` */

const OUTLINE = "Drag a corner to move it, and double-click it to take it out.";
/** @type {Record<ShapeKind, { noun: string, tool: string, least: number, most: number, hint: string }>} */
export const KINDS = {
  lines: {
    noun: "line",
    tool: "Draw line",
    least: 2,
    most: 16,
    hint: "Click the line's two ends, and any bends on the way. To bend a saved line, drag it. The arrow shows “in”.",
  },
  zones: { noun: "zone", tool: "Draw zone", least: 3, most: 100, hint: `Click each corner. ${OUTLINE}` },
  masks: {
    noun: "mask",
    tool: "Draw mask",
    least: 3,
    most: 100,
    hint: `Click the corners of what should be ignored, such as a poster or a mirror. ${OUTLINE}`,
  },
  floor: {
    noun: "floor",
    tool: "Measure floor",
    least: 4,
    most: 4,
    hint: "Click four points on the floor, in order around them, and give their distances.",
  },
  crop: {
    noun: "crop",
    tool: "Crop",
    least: 2,
    most: 2,
    hint: "Drag from one corner to the opposite one. Only that part is analysed, which is quicker.",
  },
};
const ANCHORS = Object.entries({ head: "Heads", foot: "Feet, for one drawn on the floor" });
const DISTANCES = ["1 to 2", "2 to 3", "3 to 4", "4 to 1", "1 to 3, if no rectangle"];

/** @type {(camera: Camera, target: Target | null) => ReturnType<typeof shapesOf>[number] | undefined} */
const find = (camera, target) => shapesOf(camera).find(({ kind, id }) => kind === target?.kind && id === target.id);

/**
 * The state that the form and the picture share. `shapes` has the edited one in place of its saved self.
 * @param {Camera} camera
 * @param {Target | null} target
 * @param {number} opened a new number starts a new edit
 */
export function useShapeEdit(camera, target, opened) {
  const saved = find(camera, target);
  const form = useForm(saved ?? { anchor: "head" }, target && opened);

  // The service turns the stored shapes with the picture, and an unsaved one must follow.
  const rotate = useRef(camera.rotate);
  useLayoutEffect(() => {
    if (form.edits.points) form.set("points", turned(form.edits.points, camera.rotate - rotate.current));
    rotate.current = camera.rotate;
  }, [form, camera.rotate]);

  /** @type {Drawing[]} */
  const shapes = shapesOf(camera).filter(({ kind, id }) => kind !== target?.kind || id !== target.id);
  if (!target) return { form, target, saved, shapes, editing: null };
  /** @type {Point[]} */
  const points = form.get("points") ?? [];
  /** @param {Point[]} next */
  const onChange = (next) => form.busy || form.set("points", next.length || saved ? next : null);
  const editing = { key: opened, points, onChange, ...KINDS[target.kind] };
  return { form, target, saved, editing, shapes: [...shapes, { kind: target.kind, points, chosen: true }] };
}

/** @param {{ camera: Camera, edit: ReturnType<typeof useShapeEdit> & { target: Target }, onClose: () => void }} props */
export function ShapeForm({ camera, edit: { form, target, saved, editing }, onClose }) {
  const { kind, id } = target;
  const { noun, hint, least, most } = KINDS[kind];
  const points = editing?.points ?? [];
  const [ending] = useState(randomEnding);

  async function save() {
    if (points.length < least) {
      throw new InputError({ points: `Put ${least < most ? "at least " : ""}${least} points on the picture.` });
    }
    await change(`cameras/${camera.id}`, (stored) => {
      if (!isSingle(kind)) return { [kind]: withItem(stored[kind], form, { id, noun, ending }) };
      const now = find(stored, target) ?? {};
      return { [kind]: storedSingle(kind, { ...form.given, ...now, ...form.changesTo(now) }) };
    });
    onClose();
  }
  async function remove() {
    if (saved && (await removed(camera, saved))) onClose();
  }
  const swap = html`<${Button} onClick=${() => editing?.onChange(points.toReversed())}>Swap in and out<//>`;
  return html`
    <${Form} form=${form} onSubmit=${save}>
      <p><b>${saved ? "Editing the" : "A new"} ${noun}. </b>${hint}</p>
      <${HeldField} name="points" />
      <div class="fields"><${ShapeFields} kind=${kind} /></div>
      ${kind === "lines" && html`<${StaffZones} zones=${camera.zones} />`}
      <${FormButtons} submit="Save" onCancel=${onClose}>
        ${kind === "lines" && swap}
        <${Button} onClick=${() => editing?.onChange([])}>Draw anew<//>
        ${saved && !isSingle(kind) && html`<${IdNote} id=${saved.id} />`}
        ${saved && html`<${Action} class="danger" run=${remove}>Delete<//>`}
      <//>
    <//>
  `;
}

/** @param {{ kind: ShapeKind }} props */
function ShapeFields({ kind }) {
  if (kind === "floor") {
    return html`
      ${DISTANCES.map(
        (text, n) =>
          html`<${NumberField} label="Metres, ${text}" name="d${n}" min="0.01" max="10000" required=${n < 4} />`,
      )}
      <${NumberField} label="Camera's height, m" name="camera_height_m" min="1.8" max="10000" placeholder="estimated"
        hint="Give it if the camera looks straight down." />
    `;
  }
  const shortestVisit = html`
    <${NumberField} label="Shortest visit, s" name="min_visit_s" placeholder="0"
      hint="Someone who leaves sooner makes no visit." />
  `;
  const shortestStay = html`
    <${NumberField} label="Shortest stay, s" name="min_stay_s" max="3600" placeholder="0"
      hint="Someone who turns back sooner counts neither way." />
  `;
  return html`
    ${kind !== "crop" && html`<${NameField} label="Name" />`}
    ${(kind === "zones" || kind === "lines") && html`<${Choice} label="Goes by" name="anchor" options=${ANCHORS} />`}
    ${kind === "zones" && shortestVisit}
    ${kind === "lines" && shortestStay}
  `;
}

/** @param {{ zones: Camera["zones"] }} props */
const StaffZones = ({ zones }) => html`
  <${Ticks} label="Staff zones" name="staff_zones" options=${zones.map((zone) => [zone.id, title(zone)])}
    hint=${zones.length ? "Someone who has stayed in one counts as staff." : "To count staff apart, draw a zone behind the counter."} />
`;

/**
 * Asks, and then deletes a shape with the alerts that need it. Tells whether it did.
 * @param {Camera} camera
 * @param {import("../../logic/shapes.js").ListedShape} shape
 */
async function removed(camera, { kind, id, label }) {
  const { noun } = KINDS[kind];
  const rules = camera.alerts.filter(
    (rule) =>
      (kind === "zones" && rule.zone === id) ||
      (kind === "lines" && rule.line === id) ||
      (kind === "floor" && rule.measure === "density"),
  );
  const staffed = kind === "zones" ? camera.lines.filter((line) => line.staff_zones?.includes(id)) : [];
  const counts = kind === "zones" || kind === "lines";
  const areas = counts ? await list("areas") : [];
  const lost = [
    areasAffected(areas, (part) => part.camera === camera.id && (kind === "lines" ? part.line : part.zone) === id),
    rules.length && `Its alerts are deleted too: ${listed(rules.map((rule) => quoted(title(rule))))}.`,
    staffed.length &&
      `It will no longer tell staff from visitors at ${listed(staffed.map((line) => quoted(title(line))))}.`,
    counts && "Its totals go with it.",
  ];
  if (!(await confirmed(`Delete the ${noun}${isSingle(kind) ? "" : ` ${quoted(label)}`}?`, lost))) return false;
  await change(`cameras/${camera.id}`, (/** @type {Camera} */ stored) => ({
    [kind]: kind === "floor" || kind === "crop" ? null : stored[kind].filter((each) => each.id !== id),
    ...(kind === "zones" && {
      lines: stored.lines.map((line) => ({ ...line, staff_zones: line.staff_zones?.filter((zone) => zone !== id) })),
    }),
    ...(rules.length && { alerts: stored.alerts.filter((each) => !rules.some((rule) => rule.id === each.id)) }),
  }));
  return true;
}
