// A camera's lines, zones, masks, floor and crop as one list, in the form that their editor holds them.

import { total } from "./lists.js";
import { duration, joined, title } from "./words.js";

/** @import { AnalysisSettings, Arrow, Drawing, FrameResult, Point, Shape, ShapeKind, Values, ZoneFlow } from "../types.js" */
/** @typedef {Shape & Drawing & { kind: ShapeKind, label: string }} ListedShape */

const SIDES = [0, 1, 2, 3, 4];

/**
 * A camera has at most one floor and one crop.
 * @param {ShapeKind} kind
 */
export const isSingle = (kind) => kind === "floor" || kind === "crop";

/**
 * A floor's distances are the fields `d0` to `d4`, and a crop is two corners.
 * @param {AnalysisSettings} camera
 * @returns {ListedShape[]}
 */
export function shapesOf({ lines, zones, masks, floor, crop }) {
  /** @type {(kind: ShapeKind, shapes: Shape[]) => ListedShape[]} */
  const of = (kind, shapes) => shapes.map((shape) => ({ ...shape, kind, label: title(shape) }));
  const metres = Object.fromEntries(floor?.distances_m.map((each, n) => [`d${n}`, each]) ?? []);
  const [left, top, right, bottom] = crop ?? [];
  /** @type {Shape["points"]} */
  const corners = [
    [left, top],
    [right, bottom],
  ];
  return [
    ...of("lines", lines),
    ...of("zones", zones),
    ...of("masks", masks),
    ...of("floor", floor ? [{ id: "floor", name: "Floor", ...floor, ...metres }] : []),
    ...of("crop", crop ? [{ id: "crop", name: "Crop", points: corners }] : []),
  ];
}

/**
 * A floor or a crop as the service stores it.
 * @param {ShapeKind} kind
 * @param {Values} values
 */
export function storedSingle(kind, values) {
  const { points, camera_height_m = null } = values;
  if (kind === "floor") {
    return { points, camera_height_m, distances_m: SIDES.flatMap((n) => values[`d${n}`] ?? []) };
  }
  const [[x1, y1], [x2, y2]] = points;
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

/**
 * What a shape does, or its figures in the newest result.
 * @param {ListedShape} shape
 * @param {FrameResult | null | undefined} result
 */
export function describeShape({ kind, id, distances_m, staff_zones }, result) {
  if (kind === "masks") return "Heads here are ignored";
  if (kind === "crop") return "Only this part is analysed";
  if (kind === "floor") return `Sides of ${distances_m?.slice(0, 4).join(", ")} m`;
  const figures = result?.[kind][id];
  if (!figures) return "–";
  const { count, density, dwell_s, mean_dwell_s, wait_s, staff } = figures;
  return joined([
    count !== undefined && `${count} inside`,
    typeof density === "number" && `${density} people a m²`,
    `${figures.in} in, ${figures.out} out`,
    (staff || staff_zones?.length) && `${staff} by staff`,
    dwell_s && `longest stay ${duration(dwell_s)}`,
    mean_dwell_s && `a visit takes ${duration(mean_dwell_s)}`,
    wait_s && `expected wait ${duration(wait_s)}`,
  ]);
}

const MOST_ARROWS = 12;

/**
 * The busiest flows as arrows between the middles of their zones.
 * @type {(flows: ZoneFlow[], zones: Shape[]) => Arrow[]}
 */
export function arrowsOf(flows, zones) {
  /** @type {(points: Point[], axis: number) => number} */
  const mean = (points, axis) => total(points, (point) => point[axis]) / points.length;
  /** @type {Map<string, Point>} */
  const middles = new Map(zones.map(({ id, points }) => [id, [mean(points, 0), mean(points, 1)]]));
  return flows.slice(0, MOST_ARROWS).flatMap(({ people, ...flow }) => {
    const [from, to] = [middles.get(flow.from), middles.get(flow.to)];
    return from && to ? { from, to, share: people / flows[0].people, label: people.toLocaleString() } : [];
  });
}
