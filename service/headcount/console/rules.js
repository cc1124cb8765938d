// Lists, adds and deletes the alert rules of a camera or an area.

import { attempt, button, choice, field, fill, form, h, idFor, number, title } from "./dom.js";

const MEASURES = [["count", "people"], ["density", "people a m²"], ["dwell", "seconds of dwell"]];
const TAKEN = [{ id: "offline" }, { id: "degraded" }];

/** `save` takes the new list. Only a camera has `zones` to choose from. */
export function rulesPanel({ alerts, read_only }, save, zones) {
  const problem = h("p.problem");
  const rows = alerts.map((rule) => {
    const zone = zones?.find(({ id }) => id === rule.zone);
    const what = `Over ${rule.above} ${new Map(MEASURES).get(rule.measure)}`;
    const text = `${what}${zone ? ` in ${title(zone)}` : ""} for ${rule.for_s} s`;
    const remove = () => attempt(problem, () => save(alerts.filter((each) => each !== rule)));
    return h(".row", h(".grow", rule.name && h("b", rule.name), h("p", text)), !read_only && button("Delete", remove));
  });
  const fields = [
    field("Alert name", "name", { maxLength: 200 }),
    zones && choice("Where", "zone", [["", "Whole picture"], ...zones.map((zone) => [zone.id, title(zone)])]),
    number("Over", "above", { required: true }),
    choice("Of", "measure", MEASURES),
    number("For seconds", "for_s", { value: 5, required: true }),
  ];
  const add = (rule) => save([...alerts, { id: idFor(rule.name, rule.measure, [...TAKEN, ...alerts]), ...rule }]);
  const adding = form([h(".fields", fields), h(".row", h("button", "Add alert"))], add);
  return fill(h(".stack"), rows, problem, !read_only && h("details", h("summary", "New alert"), adding));
}
