// Lists, adds, edits and deletes the alert rules of a camera or an area.

import { mayChange } from "./api.js";
import { timeName } from "./calendar.js";
import { confirmed } from "./dialog.js";
import { button, h, heading, keyed, refill } from "./dom.js";
import { choice, hoursField, nameField, number, timezoneField, weekdaysField } from "./fields.js";
import { Form, Slot, attempt, withItem } from "./form.js";
import { MEASURES, limitOf } from "./measures.js";
import { duration, quoted, sentence, timezone, title, titleIn, weekdaysName } from "./words.js";

/** Gives the panel, and a function that takes its `owner` as it changes. `save` takes a function from that to its changes. */
export function rulesPanel(owner, save) {
  const [rows, none, problem, slot] = [h(".rows"), h("p.quiet"), h("p.problem"), new Slot()];
  const isCamera = !owner.doors;
  const places = () => [[null, "Whole picture"], ...owner.zones.map((zone) => [zone.id, title(zone)])];
  const ruleWith = (id) => owner.alerts.find((rule) => rule.id === id);
  const worded = (rule) => sentence(`${limitOf(rule)}${rule.zone ? ` in ${titleIn(owner.zones, rule.zone)}` : ""} for ${duration(rule.for_s)}${timesOf(rule)}`);
  let where;

  function edit(id) {
    where = isCamera && choice("Where", "zone", places());
    const fields = [
      where,
      choice("Measure", "measure", Object.entries(MEASURES).map(([measure, { label }]) => [measure, label])),
      number("Over", "above"),
      number("Or under", "below"),
      number("For seconds", "for_s", { required: true, max: 86_400 }),
      number("Clears at", "clear_at", { placeholder: "automatic" }),
    ];
    async function submit(form) {
      await save(({ alerts }) => ({ alerts: withItem(alerts, id, form, "alert") }));
      slot.close();
    }
    const rule = ruleWith(id) ?? { for_s: 5 };
    const parts = [nameField("Alert name"), h(".fields", fields), timesFields(rule, owner), slot.buttons(id ? "Save alert" : "Add alert")];
    return new Form(parts, submit, rule);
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

function timesOf({ hours, weekdays, timezone: zone }) {
  const times = [hours && `from ${hours.split("-").map(timeName).join(" to ")}`, weekdays && `on ${weekdaysName(weekdays)}`].filter(Boolean);
  return times.length ? `, ${times.join(" ")}${zone && zone !== timezone ? ` (${zone})` : ""}` : "";
}

function timesFields(rule, owner) {
  const isTimed = Boolean(rule.hours || rule.weekdays);
  const times = h(".stack", hoursField("Hours", "hours", { hint: "They may go past midnight." }), weekdaysField("Days", "weekdays"));
  const zone = timezoneField(owner.timezone ?? "the service's");
  // Whoever types hours means those of their own clock, and the service's may be UTC.
  if (!isTimed && !owner.timezone) times.addEventListener("input", () => zone.field.set(zone.field.get() ?? timezone), { once: true });
  return h("details", { open: isTimed }, h("summary", "Only at certain times"), h(".stack", times, zone));
}
