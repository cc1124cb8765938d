// The geometry of placing points on a picture. Points are in fractions, and distances in pixels as shown.

import { clamp } from "./lists.js";

/** @import { Point, Size } from "../types.js" */

export const GRAB_PX = 14;

/** @type {(x: number, y: number) => Point} */
export const pointAt = (x, y) => [Number(clamp(x, 0, 1).toFixed(4)), Number(clamp(y, 0, 1).toFixed(4))];

/** @type {(one: Point, other: Point, size: Size) => number} */
export const distancePx = ([x1, y1], [x2, y2], { width, height }) => Math.hypot((x1 - x2) * width, (y1 - y2) * height);

/**
 * The index of the nearest point within reach, or -1.
 * @param {Point[]} points
 * @param {Point} place
 * @param {Size} size
 */
export function nearest(points, place, size, reachPx = GRAB_PX) {
  const distances = points.map((point) => distancePx(point, place, size));
  return distances.indexOf(Math.min(reachPx, ...distances));
}

/**
 * A shape after a press on the picture, and the index of the point that is then held, or -1.
 * @param {Point[]} points
 * @param {Point} place
 * @param {{ least: number, most: number, isOpen: boolean, size: Size }} shape `isOpen` while it is first drawn
 * @returns {{ points: Point[], held: number }}
 */
export function pressed(points, place, { least, most, isOpen, size }) {
  const held = nearest(points, place, size);
  if (held >= 0) return { points, held };
  const isLine = least === 2 && most > 2;
  // A press on a finished line bends it, and one elsewhere is the start of a new drawing.
  if (isLine && !isOpen && points.length >= least) {
    const legs = points.slice(1).map((end, n) => legDistancePx(points[n], end, place, size));
    const leg = legs.indexOf(Math.min(GRAB_PX, ...legs));
    if (leg < 0) return { points: [place], held: 0 };
    return points.length < most ? { points: points.toSpliced(leg + 1, 0, place), held: leg + 1 } : { points, held };
  }
  // A crop or a floor has no room for another point, so it starts anew too.
  if (points.length === most) return least === most ? { points: [place], held: 0 } : { points, held };
  const index = isOpen || points.length < least ? points.length : 1 + nearestSide(points, place, size);
  return { points: points.toSpliced(index, 0, place), held: index };
}

/** @type {(start: Point, end: Point, place: Point, size: Size) => number} */
function legDistancePx(start, end, place, size) {
  const [length, first, last] = [
    distancePx(start, end, size),
    distancePx(start, place, size),
    distancePx(end, place, size),
  ];
  const share = clamp((length ** 2 + first ** 2 - last ** 2) / (2 * length ** 2) || 0, 0, 1);
  return distancePx([start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])], place, size);
}

/**
 * The side of an outline that a new corner lengthens least.
 * @type {(points: Point[], place: Point, size: Size) => number}
 */
function nearestSide(points, place, size) {
  const detours = points.map((point, n) => {
    const next = points[(n + 1) % points.length];
    return distancePx(point, place, size) + distancePx(place, next, size) - distancePx(point, next, size);
  });
  return detours.indexOf(Math.min(...detours));
}

/**
 * A shape after its held point was dragged. Dragging from the first point of a line or a crop makes the second.
 * @param {{ points: Point[], held: number }} grip
 * @param {Point} place
 * @param {{ least: number, size: Size }} shape
 * @returns {{ points: Point[], held: number }}
 */
export function dragged({ points, held }, place, { least, size }) {
  if (least !== 2 || points.length !== 1) return { points: points.toSpliced(held, 1, place), held };
  return distancePx(points[0], place, size) < GRAB_PX ? { points, held } : { points: [points[0], place], held: 1 };
}

/**
 * Where points lie once their picture is turned clockwise by a multiple of 90 degrees.
 * @type {(points: Point[], degrees: number) => Point[]}
 */
export function turned(points, degrees) {
  if (degrees % 360 === 0) return points;
  return turned(
    points.map(([x, y]) => pointAt(1 - y, x)),
    degrees - 90,
  );
}
