// A pointer for those who use the keyboard, and the place of any pointer on a picture.

import { useLayoutEffect, useRef } from "preact/hooks";
import { pointAt } from "../logic/outline.js";
import { html } from "./html.js";

/** @import { Point } from "../types.js" */

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.02;
const FINE_STEP = 0.002;
/** @type {Point} */
export const MIDDLE = [0.5, 0.5];
export const CROSSHAIR_KEYS = "The arrow keys move the cross, finely with Shift. N takes it to the next point.";

/**
 * Where a key takes the crosshair, or null if it is no such key.
 * @param {KeyboardEvent} event
 * @param {Point} place
 * @param {Point[]} points those that N steps through
 * @returns {Point | null}
 */
export function movedBy({ key, shiftKey }, [x, y], points) {
  if (key.toLowerCase() === "n" && points.length) {
    return points[(points.findIndex((point) => point[0] === x && point[1] === y) + 1) % points.length];
  }
  const step = shiftKey ? FINE_STEP : STEP;
  return key in ARROWS ? pointAt(x + step * ARROWS[key][0], y + step * ARROWS[key][1]) : null;
}

/** @param {KeyboardEvent} event */
export const isShortcut = (event) => event.ctrlKey || event.metaKey || event.altKey;

/**
 * The size of the element that handles an event.
 * @param {Event} event
 */
export const boxOf = (event) => /** @type {Element} */ (event.currentTarget).getBoundingClientRect();

/** @param {MouseEvent} event */
export function placeOf(event) {
  const { left, top, width, height } = boxOf(event);
  return pointAt((event.clientX - left) / width, (event.clientY - top) / height);
}

/**
 * The position of something that lies over a picture.
 * @param {Point} point
 */
export const positioned = ([x, y]) => ({ left: `${100 * x}%`, top: `${100 * y}%` });

/**
 * It shows only while its picture has the keyboard's focus.
 * @param {{ place: Point }} props
 */
export function Crosshair({ place }) {
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => element.current?.scrollIntoView({ block: "nearest", inline: "nearest" }), [place]);
  return html`<span ref=${element} class="crosshair" style=${positioned(place)} />`;
}
