// The models that were taught at a camera: old against new, adopting one, and going back.

import { change, mayChange, request } from "./api.js";
import { confirmed } from "./dialog.js";
import { button, h, heading, keyed, link, notice, refill } from "./dom.js";
import { attempt } from "./form.js";
import { moment, quoted, sentence } from "./words.js";

export function modelsPanel(id) {
  let [camera, names] = [null, []];
  const [problem, present, rows] = [h("p.problem", { role: "alert" }), h(".stack"), h(".rows")];
  const act = (text, action, kind) => button(text, () => attempt(problem, action), kind);
  const use = (model, threshold) => change(`cameras/${id}`, () => ({ model, threshold }));

  const draw = keyed(rows, ({ name, taught }) => {
    async function remove() {
      if (await confirmed(`Delete the model ${quoted(name)}?`, ["This cannot be undone."], "Delete")) await request(`models/${name}`, { method: "DELETE" });
    }
    // A threshold that suited the old model would overrule the one that the new model has learnt.
    const adopt = act("Adopt", () => use(name, null), ".primary");
    const back = act("Go back", () => (names.includes(taught.previous) ? use(taught.previous, taught.previous_threshold) : use(null, taught.previous ? null : taught.previous_threshold)));
    const [drop, state, comparison] = [act("Delete", remove, ".danger"), h("span.status.online", "in use"), h(".stack")];
    const about = h("span.grow", h("b", name), " ", h("span.quiet", `${moment(taught.time)}, from ${taught.trained_frames} frames`), " ", state);
    function update({ cameras, taught }) {
      const used = camera.model === name;
      [state.hidden, adopt.hidden, back.hidden, drop.hidden] = [!used, used || !mayChange(camera), !used || !mayChange(camera), cameras.length > 0];
      refill(comparison, compared(taught, id));
    }
    return [h(".stack.taught", h(".row", about, adopt, back, drop), comparison), update];
  });

  function show(models, now) {
    [camera, names] = [now, models.map(({ name }) => name)];
    const own = models.filter(({ name, taught }) => taught && (taught.camera === id || name === camera.model));
    element.hidden = !own.length;
    refill(
      present,
      h("p", "The camera counts with ", camera.model ? h("b", camera.model) : "the service's own model", "."),
      camera.model_error && notice("warn", sentence(`the model ${camera.model_error}`)),
      camera.read_only && h("p.quiet", "This camera is set in the config file. To adopt a model, give its name there as the camera's ", h("code", "model"), "."),
    );
    draw(own.toReversed(), ({ name }) => name);
  }
  const element = h("section.card", heading("4. Choose the model"), present, problem, rows);
  return [element, show];
}

function row(label, old, now, digits = 0) {
  const verdict = now < old ? ".good" : now > old ? ".problem" : "";
  return h("tr", h("th", { scope: "row" }, label), h("td", old.toFixed(digits)), h(`td${verdict}`, h("b", now.toFixed(digits))));
}

const group = (title, ...rows) => h("tbody", h("tr", h("th", title), h("th", { scope: "col" }, "Old"), h("th", { scope: "col" }, "New")), rows);

const some = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;

function compared({ old, new: now, apart_frames: apart, audit }, id) {
  const wrong = (score) => score.false + score.missed;
  const worse = wrong(now) > wrong(old) || (audit && wrong(audit.new) > wrong(audit.old));
  return [
    h(
      "table.versus",
      group(
        `On ${some(apart, "frame")} kept apart, with ${some(old.right + old.missed, "head")}`,
        row("Mean error of the count", old.mae, now.mae, 2),
        row("Missed heads", old.missed, now.missed),
        row("False heads", old.false, now.false),
      ),
      audit && group(`On the audit, with ${some(audit.old.right + audit.old.missed, "crossing")}`, row("Missed crossings", audit.old.missed, audit.new.missed), row("False crossings", audit.old.false, audit.new.false)),
    ),
    worse && h("p.warning", "The new model makes more mistakes than the old one. Check more frames, and fine-tune again."),
    h("p.quiet", `The old model is ${old.model}. `, !audit && ["So few frames prove little. If you ", link("audit the camera", `#/audit/${id}`), " before you fine-tune, both models are also compared on its crossings."]),
  ];
}
