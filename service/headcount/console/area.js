// One area: its figures, its parts, its alerts, its history and its settings.

import { access, call, change, list, mayChange, watch } from "./api.js";
import { partsOf, warningsOf } from "./area-parts.js";
import { areaFields, figuresOf, unknown } from "./areas.js";
import { confirmed } from "./dialog.js";
import { button, fill, h, heading, link, notice, refill, status } from "./dom.js";
import { idNote, number } from "./fields.js";
import { Form, Slot } from "./form.js";
import { historyPanel } from "./history.js";
import { rulesPanel } from "./rules.js";
import { removeAndLeave } from "./settings.js";
import { quoted, title } from "./words.js";

const forForm = (area) => ({ ...area, parts: { zones: area.zones, doors: area.doors } });

export async function areaPage(root, signal, id) {
  const path = `areas/${id}`;
  const load = (options) => Promise.all([call(path, options), list("cameras", options)]);
  let [area, cameras] = await load();
  if (signal.aborted) return;
  const [name, notices, figures, parts] = [h("h1.grow"), h(".stack"), h(".stack"), h(".rows")];
  const [editing, resetting] = [new Slot(), new Slot()];
  editing.element.classList.add("card", "narrow");
  const save = async (changesTo) => show([await change(path, changesTo), cameras]);
  const [rules, showRules] = rulesPanel(area, save);
  const [history, offerParts] = historyPanel(path, signal);
  const correct = access.write && button("Reset", () => resetting.open(resetForm));

  function show(now, error) {
    if (now) [area, cameras] = now;
    refill(name, title(area));
    refill(notices, now ? warningsOf(area, cameras) : error?.status === 404 && notice("bad", "This area has been deleted. ", link("All areas", "#/areas")));
    refill(figures, figuresOf(now ? area : unknown(area)));
    refill(parts, partsOf(area, cameras).map((part) => partRow(part, now)));
    if (correct) correct.hidden = !area.doors.length;
    showRules(area);
    offerParts(area);
  }

  function editForm() {
    async function submit() {
      // Saving also takes out the parts that have been deleted, which the form does not offer.
      const broken = partsOf(area, cameras).some((part) => part.gone);
      await save((stored) => {
        if (broken) form.follow(forForm(stored));
        const { parts: chosen = broken ? form.values.parts : {}, ...changes } = form.changesTo(forForm(stored));
        return { ...changes, ...chosen };
      });
      editing.close();
    }
    async function remove() {
      if (await confirmed(`Delete the area ${quoted(title(area))}?`, ["Its alerts and totals go with it."], "Delete")) await removeAndLeave(path, "#/areas");
    }
    const buttons = editing.buttons("Save area", idNote(id), button("Delete area", () => form.run(remove), ".danger"));
    const form = new Form([areaFields(cameras), buttons], submit, forForm(area));
    return form;
  }

  function resetForm() {
    const inside = number("People inside now", "count", { step: 1, required: true, hint: "In and out start again from 0." });
    async function submit({ values }) {
      show([await call(`${path}/reset`, { method: "POST", body: values }), cameras]);
      resetting.close();
    }
    return new Form([inside, resetting.buttons("Reset the count")], submit, { count: 0 });
  }

  fill(
    root,
    h(".row", name, mayChange(area) && button("Edit area", () => editing.open(editForm))),
    notices,
    editing.element,
    h(".grid.even", h("section.card", heading("Now", correct), figures, resetting.element), h("section.card", heading("Counted at"), parts), rules),
    history,
    access.write && area.read_only && h("p.quiet", "This area is set in the config file, so it cannot be changed here."),
  );
  show([area, cameras]);
  watch(signal, 1000, load, show);
}

function partRow({ owner, label, gone, line, reverse }, live) {
  const role = line ? `A door, whose arrow leads ${reverse ? "out" : "in"}` : "The people in it are summed";
  const word = gone ? "deleted" : live ? owner.status : "unknown";
  return h(".row", h(".grow", owner ? link(label, `#/cameras/${owner.id}`) : label, h("p.quiet", role)), status(word));
}
