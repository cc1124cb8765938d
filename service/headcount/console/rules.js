// Lists, adds, edits and deletes the alert rules of a camera or an area.

import { mayChange } from "./api.js";
import { confirmed } from "./dialog.js";
import { button, h, heading, keyed, refill } from "./dom.js";
import { choice, nameField, number } from "./fields.js";
import { Form, Slot, attempt, withItem } from "./form.js";
import { MEASURES, limitOf } from "./measures.js";
import { duration, quoted, sentence, title, titleIn } from "./words.js";

/** Gives the panel, and a function that takes its `owner` as it changes. `save` takes a function from that to its changes. */
export function rulesPanel(owner, save) {
  const [rows, none, problem, slot] = [h(".rows"), h("p.quiet"), h("p.problem"), new Slot()];
  const isCamera = !owner.doors;
  const places = () => [[null, "Whole picture"], ...owner.zones.map((zone) => [zone.id, title(zone)])];
  const ruleWith = (id) => owner.alerts.find((rule) => rule.id === id);
  const worded = (rule) => sentence(`${limitOf(rule)}${rule.zone ? ` in ${titleIn(owner.zones, rule.zone)}` : ""} for ${duration(rule.for_s)}`);
  let where;

  function edit(id) {
    where = isCamera && choice("Where", "zone", places());
    const fields = [
      nameField("Alert name"),
      where,
      choice("Measure", "measure", Object.entries(MEASURES).map(([measure, { label }]) => [measure, label])),
      number("Over", "above", { required: true }),
      number("For seconds", "for_s", { required: true, max: 86_400 }),
      number("Clears at", "clear_at", { placeholder: "80% of that" }),
    ];
    async function submit(form) {
      await save(({ alerts }) => ({ alerts: withItem(alerts, id, form, "alert") }));
      slot.close();
    }
    return new Form([h(".fields", fields), slot.buttons(id ? "Save alert" : "Add alert")], submit, ruleWith(id) ?? { for_s: 5 });
  }

  async function remove(id) {
    const rule = ruleWith(id);
    if (!(await confirmed(rule.name ? `Delete the alert ${quoted(rule.name)}?` : "Delete this alert?", [worded(rule)], "Delete"))) return;
    await save(({ alerts }) => ({ alerts: alerts.filter((each) => each.id !== id) }));
  }

  const draw = keyed(rows, ({ id }) => {
    const text = h(".grow");
    const buttons = mayChange(owner) && [button("Edit", () => slot.open(() => edit(id))), button("Delete", () => attempt(problem, () => remove(id)))];
    return [h(".row.rule", text, buttons), (rule) => refill(text, rule.name && h("b", rule.name), h("p.quiet", worded(rule)))];
  });

  function show(now) {
    draw((owner = now).alerts);
    refill(none, !owner.alerts.length && "No rule is set.");
    if (where) where.field.offer(places());
  }
  const add = mayChange(owner) && button("New alert", () => slot.open(edit));
  return [h("section.card", heading("Alerts", add), rows, none, problem, slot.element), show];
}
