// What an area is made of: choosing its doors and zones, naming them, and warning about them.

import { list } from "./api.js";
import { fill, h, notice, refill } from "./dom.js";
import { choice, field, toggle } from "./fields.js";
import { OVERLOADED, byTitle, listed, quoted, title, titleIn } from "./words.js";

const WAYS = [[null, "Not a door of this area"], ["in", "Its arrow leads in"], ["out", "Its arrow leads out"]];

/** Gives a warning that names the areas which use a camera, or one `kind` of shape on it; else false. */
export async function areasUsing(camera, kind, id) {
  const uses = (part) => part.camera === camera && (!kind || part[kind] === id);
  const names = (await list("areas")).filter((area) => [...area.zones, ...area.doors].some(uses)).map((area) => quoted(title(area)));
  const [areas, count] = names.length === 1 ? ["area", "counts"] : ["areas", "count"];
  return names.length > 0 && `The ${areas} ${listed(names)} ${count} with it, and will be wrong without it.`;
}

/** Gives each part with its camera and its shape as they are now. One that was deleted is `gone`. */
export function partsOf({ doors, zones }, cameras) {
  return [...doors, ...zones].map((part) => {
    const camera = cameras.find(({ id }) => id === part.camera);
    const id = part.line ?? part.zone;
    const shape = id ? camera?.[part.line ? "lines" : "zones"].find((each) => each.id === id) : { name: "Whole picture" };
    return { ...part, owner: camera, gone: !camera || !shape, label: `${titleIn(cameras, part.camera)}: ${title(shape ?? { id })}` };
  });
}

function countedTwice(zones, cameras) {
  const wholes = zones.filter((part) => !part.zone && zones.some((other) => other.zone && other.camera === part.camera));
  return wholes.map(({ camera }) => notice("warn", `People count twice: the whole picture of ${titleIn(cameras, camera)} already holds its zones.`));
}

/** Gives every reason to doubt an area's figures. */
export function warningsOf(area, cameras) {
  const parts = partsOf(area, cameras);
  const named = (wanted) => [...new Set(parts.filter((part) => !part.gone && wanted(part.owner)).map((part) => title(part.owner)))];
  const lacking = (camera) => area.missing.includes(camera.id) && camera.count === null;
  const [blind, slow] = [named(lacking), named((camera) => camera.overloaded)];
  return [
    parts.filter((part) => part.gone).map((part) => notice("bad", `${quoted(part.label)} has been deleted, so the figures leave it out.`)),
    blind.length > 0 && notice("bad", `No results come from ${listed(blind)}, so the figures are incomplete.`),
    slow.length > 0 && notice("warn", `${listed(slow)}: ${OVERLOADED}`),
    countedTwice(area.zones, cameras),
  ];
}

/** A field whose value is {zones, doors}. Parts that no longer exist are left out of it. */
export function partsField(cameras) {
  const [warnings, box] = [h(".stack"), h(".stack.parts", { tabIndex: -1, role: "group", ariaLabel: "Doors and zones" })];
  const [doors, zones] = [[], []];
  function controlsOf({ id: camera, ...settings }) {
    const ofLines = settings.lines.map((line) => ({ camera, line: line.id, element: choice(title(line), null, WAYS) }));
    const ofZones = [{ id: null, name: "Whole picture" }, ...settings.zones].map((zone) => ({ camera, zone: zone.id, element: toggle(title(zone), null) }));
    doors.push(...ofLines);
    zones.push(...ofZones);
    const elements = (parts) => parts.map(({ element }) => element);
    return h("fieldset", h("legend", titleIn(cameras, camera)), h(".fields", elements(ofLines)), h(".row", elements(ofZones)));
  }
  fill(box, byTitle(cameras).map(controlsOf), warnings);

  const chosen = (parts) => parts.filter(({ element }) => element.field.get());
  const get = () => ({
    zones: chosen(zones).map(({ camera, zone }) => ({ camera, zone })),
    doors: chosen(doors).map(({ camera, line, element }) => ({ camera, line, reverse: element.field.get() === "out" })),
  });
  function set(parts) {
    for (const { camera, zone, element } of zones) element.field.set(parts?.zones.some((each) => each.camera === camera && each.zone === zone));
    for (const { camera, line, element } of doors) {
      const door = parts?.doors.find((each) => each.camera === camera && each.line === line);
      element.field.set(door && (door.reverse ? "out" : "in"));
    }
    box.onchange();
  }
  const element = field(null, "parts", box, { get, set, word: null });
  box.onchange = () => refill(warnings, countedTwice(get().zones, cameras), element.field.say(""));
  return element;
}
