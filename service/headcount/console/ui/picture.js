// A frame with its shapes and heads, on which the points of one shape can be edited by mouse, finger or keyboard.

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { dragged, nearest, pressed } from "../logic/outline.js";
import { boxOf, CROSSHAIR_KEYS, Crosshair, isShortcut, MIDDLE, movedBy, placeOf } from "./crosshair.js";
import { html } from "./html.js";
import { paint } from "./paint.js";
import { useWidth } from "./size.js";

/** @import { Point, Size } from "../types.js" */

/**
 * The shape that is being edited. It may have from `least` to `most` points. A new `key` is a new edit.
 * @typedef {{ key: unknown, points: Point[], least: number, most: number, onChange: (points: Point[]) => void }} Editing
 */

const KEYS = `${CROSSHAIR_KEYS} Enter puts a point there, or picks one up and puts it down. Delete takes one out.`;

/**
 * `note` lies over the picture, and says why there is none.
 * @param {import("./paint.js").Scene & { label: string, frame?: number, note?: string, editing?: Editing | null }} props
 */
export function Picture({ label, frame, note, editing, ...scene }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const { cross, handlers } = usePointEditor(editing);
  const editKey = editing?.key;
  useWidth(canvas);
  useLayoutEffect(() => {
    if (canvas.current) paint(canvas.current, scene);
  });
  useLayoutEffect(() => {
    if (editKey === undefined) return;
    // This waits for the form that opens at the same time, which takes the focus for itself.
    queueMicrotask(() => {
      canvas.current?.focus({ preventScroll: true });
      canvas.current?.scrollIntoView({ block: "nearest" });
    });
  }, [editKey]);

  const role = editing
    ? { class: "picture editing", role: "application", tabindex: 0, "aria-label": `${label}. ${KEYS}`, ...handlers }
    : { class: "picture", role: "img", "aria-label": label };
  return html`
    <div class="screen">
      <div class="pane" style=${{ "--ratio": String(scene.size.width / scene.size.height) }}>
        <canvas ref=${canvas} data-frame=${frame} ...${role} />
        ${editing && html`<${Crosshair} place=${cross} /><span class="key-help" aria-hidden="true">${KEYS}</span>`}
      </div>
      <p>${note}</p>
    </div>
  `;
}

/** @param {Editing | null | undefined} editing */
function usePointEditor(editing) {
  const [cross, setCross] = useState(MIDDLE);
  // `added` tells of each of the last two presses whether it made a point.
  const gesture = useMemo(() => ({ held: -1, isOpen: false, added: [false, false] }), [editing?.key]);
  if (!editing) return { cross, handlers: {} };
  const { points, least, most, onChange } = editing;

  /** @param {{ points: Point[], held: number }} next */
  function apply(next) {
    gesture.held = next.held;
    if (next.points !== points) onChange(next.points);
  }

  /** @type {(place: Point, size: Size) => void} */
  function press(place, size) {
    const next = pressed(points, place, { least, most, isOpen: gesture.isOpen, size });
    gesture.isOpen ||= next.points !== points && next.points.length === 1;
    gesture.added = [gesture.added[1], next.points !== points];
    apply(next);
  }

  /** @type {(place: Point, size: Size) => void} */
  function drag(place, size) {
    if (gesture.held >= 0) apply(dragged({ points, held: gesture.held }, place, { least, size }));
  }

  /** @type {(place: Point, size: Size, fewest: number) => void} */
  function takeOut(place, size, fewest) {
    const index = nearest(points, place, size);
    if (index >= 0 && points.length > fewest) apply({ points: points.toSpliced(index, 1), held: -1 });
  }

  function release() {
    gesture.held = -1;
  }

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    if (isShortcut(event)) return;
    const [place, size] = [movedBy(event, cross, points), boxOf(event)];
    if (place) {
      if (!event.key.startsWith("Arrow")) release();
      setCross(place);
      drag(place, size);
    } else if (event.key === "Enter" || event.key === " ") {
      const wasHolding = gesture.held >= 0;
      if (!wasHolding) press(cross, size);
      if (wasHolding || gesture.added[1]) release();
    } else if (event.key === "Delete" || event.key === "Backspace") takeOut(cross, size, 0);
    else return;
    event.preventDefault();
  }

  const handlers = {
    onKeyDown,
    onBlur: release,
    onPointerUp: release,
    onPointerCancel: release,
    /** @param {PointerEvent & { currentTarget: Element }} event */
    onPointerDown(event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      press(placeOf(event), boxOf(event));
    },
    /** @param {PointerEvent} event */
    onPointerMove: (event) => event.buttons && drag(placeOf(event), boxOf(event)),
    /** @param {MouseEvent} event */
    onDblClick(event) {
      // A double click ends an outline that is being drawn, wherever it falls. Only after that does one take out.
      if (!gesture.isOpen && !gesture.added.includes(true)) takeOut(placeOf(event), boxOf(event), least);
      gesture.isOpen &&= points.length < least;
    },
  };
  return { cross, handlers };
}

/**
 * Why a camera's pictures are not asked for, or null if they are.
 * @param {import("../types.js").Camera} camera
 * @param {boolean} allowed whether the token may see pictures
 */
export function whyNoPicture(camera, allowed) {
  if (camera.privacy === "no_pictures") return "Pictures are switched off";
  return allowed ? null : "Your role shows no pictures";
}
