// What an area is made of, why its figures may be wrong, and how they add up.

import { counted, listed, OVERLOADED, people, quoted, title, titleIn } from "./words.js";

/** @import { Area, AreaPart, AreaParts, Camera } from "../types.js" */
/** @typedef {{ kind: "warn" | "bad", text: string }} Warning */

/**
 * Each part with its camera as it is now. One that was deleted is `gone`.
 * @param {AreaParts} area
 * @param {Camera[]} cameras
 */
export function partsOf({ doors, zones }, cameras) {
  return [...doors, ...zones].map((part) => {
    const owner = cameras.find(({ id }) => id === part.camera);
    const id = part.line ?? part.zone;
    const shapes = owner?.[part.line ? "lines" : "zones"];
    const gone = !shapes || Boolean(id && !shapes.some((each) => each.id === id));
    const label = `${titleIn(cameras, part.camera)}: ${id ? titleIn(shapes, id) : "Whole picture"}`;
    return { ...part, owner, gone, label };
  });
}

/** @type {(area: AreaParts, cameras: Camera[]) => AreaParts} */
export function withoutGone({ zones, doors }, cameras) {
  /** @param {AreaPart} part */
  const exists = (part) => !partsOf({ doors: [part], zones: [] }, cameras)[0].gone;
  return { zones: zones.filter(exists), doors: doors.filter(exists) };
}

/** @type {(zones: AreaPart[], cameras: Camera[]) => Warning[]} */
export const countedTwice = (zones, cameras) =>
  zones
    .filter((part) => !part.zone && zones.some((other) => other.zone && other.camera === part.camera))
    .map(({ camera }) => ({
      kind: "warn",
      text: `People count twice: the whole picture of ${titleIn(cameras, camera)} already holds its zones.`,
    }));

/**
 * Every reason to doubt an area's figures.
 * @param {Area} area
 * @param {Camera[]} cameras
 */
export function warningsOf(area, cameras) {
  const parts = partsOf(area, cameras);
  const used = cameras.filter((camera) => parts.some((part) => part.owner === camera && !part.gone));
  const blind = used.filter(({ id, count }) => area.missing.includes(id) && count === null).map(title);
  const slow = used.filter((camera) => camera.overloaded).map(title);
  /** @type {Warning[]} */
  const warnings = parts
    .filter((part) => part.gone)
    .map(({ label }) => ({ kind: "bad", text: `${quoted(label)} has been deleted, so the figures leave it out.` }));
  if (blind.length) {
    warnings.push({ kind: "bad", text: `No results come from ${listed(blind)}, so the figures are incomplete.` });
  }
  if (slow.length) warnings.push({ kind: "warn", text: `${listed(slow)}: ${OVERLOADED}` });
  return [...warnings, ...countedTwice(area.zones, cameras)];
}

/**
 * A warning that names the areas with a part that passes the test, or "" if there are none.
 * @param {Area[]} areas
 * @param {(part: AreaPart) => boolean} isLost
 */
export function areasAffected(areas, isLost) {
  const names = areas.filter((area) => [...area.zones, ...area.doors].some(isLost)).map((area) => quoted(title(area)));
  if (!names.length) return "";
  const [noun, verb] = names.length === 1 ? ["area", "counts"] : ["areas", "count"];
  return `The ${noun} ${listed(names)} ${verb} with it, and will be wrong without it.`;
}

/**
 * Why the number inside is not those who came in less those who went out, or "" if it is.
 * @param {Pick<Area, "count" | "in" | "out" | "correction" | "zones" | "doors">} area
 */
export function explainCount({ count, in: came, out, correction, zones, doors }) {
  if (!doors.length || typeof count !== "number") return "";
  if (zones.length)
    return `The number inside is counted in its ${counted(zones.length, "zone")}, and not at its doors.`;
  if (!correction) return "";
  const sum = `${came} in − ${out} out + ${correction} = ${count} inside.`;
  const who = `${correction} ${people(correction)} ${correction === 1 ? "was" : "were"}`;
  return `${sum} ${who} not seen coming in: either given at the last reset, or seen leaving when the count stood at 0.`;
}
