// Every area with its figures, and the form that adds or changes one.

import { create } from "./add.js";
import { access, list, watch } from "./api.js";
import { partsField, warningsOf } from "./area-parts.js";
import { button, figure, fill, h, keyed, link, refill } from "./dom.js";
import { idField, nameField, text, timezoneField } from "./fields.js";
import { Form, Slot, newId } from "./form.js";
import { byTitle, duration, moment, people, timezone, title } from "./words.js";

export async function areasPage(root, signal) {
  const load = (options) => Promise.all([list("areas", options), list("cameras", options)]);
  let [areas, cameras] = await load();
  const [grid, none, slot] = [h(".grid.wide"), h("p.quiet"), new Slot()];
  slot.element.classList.add("card", "narrow");

  function add(form) {
    const { parts, ...settings } = form.given;
    return create("areas", form, { id: newId(settings.name, "area"), ...settings, ...parts });
  }
  const adding = () => new Form([h("h2", "New area"), areaFields(cameras, { isNew: true }), slot.buttons("Add area")], add, { timezone });
  const addButton = access.write && button("New area", () => slot.open(adding), ".primary");
  fill(root, h(".row", h("h1.grow", "Areas"), addButton), none, slot.element, grid);

  const cards = keyed(grid, ({ id }) => {
    const [name, figures] = [h("h2"), h(".stack")];
    const card = link([name, figures], `#/areas/${id}`, ".card");
    return [card, (area) => [refill(name, title(area)), refill(figures, figuresOf(area), area.missing && warningsOf(area, cameras))]];
  });
  function show(lists) {
    [areas, cameras] = lists ?? [areas.map(unknown), cameras];
    refill(none, !areas.length && "There is no area yet. An area, such as a shop, counts the people who are inside it over one or more cameras.");
    cards(byTitle(areas));
  }
  show([areas, cameras]);
  if (access.write && !areas.length && cameras.length) slot.open(adding);
  watch(signal, 1000, load, show);
}

/** Gives an area without its figures. */
export const unknown = ({ id, name, doors }) => ({ id, name, doors });

export function figuresOf(area) {
  const hasDoors = area.doors.length > 0;
  const notes = [
    hasDoors && area.since && `In and out since ${moment(area.since)}`,
    typeof area.density === "number" && `Up to ${area.density} people a m²`,
    area.dwell_s > 0 && `Longest stay ${duration(area.dwell_s)}`,
    area.wait_s > 0 && `Expected wait ${duration(area.wait_s)}`,
  ];
  return [
    h(".row.figures", figure(area.count, `${people(area.count)} inside`), hasDoors && [figure(area.in, "in", ".lesser"), figure(area.out, "out", ".lesser")]),
    h("p.quiet", notes.filter(Boolean).join(" · ")),
  ];
}

export function areaFields(cameras, { isNew = false } = {}) {
  return [
    nameField("Area name", { required: isNew, placeholder: "Shop" }),
    h("p.quiet", "Choose the doors, and the area counts those who came in less those who went out. Tick zones or whole pictures, and it sums the people in them instead."),
    partsField(cameras),
    h(".fields", text("Reset daily at", "reset_at", { type: "time", hint: "Choose a time when the area is empty, so that errors at doors do not add up." }), timezoneField("the service's")),
    isNew && idField(),
  ];
}
