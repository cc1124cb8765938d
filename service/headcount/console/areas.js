// Areas: their figures, their alerts, and a form for a new one.

import { call, repeat, request, timezone } from "./api.js";
import { attempt, button, check, choice, field, fill, form, h, idFor, title } from "./dom.js";
import { rulesPanel } from "./rules.js";

const WAYS = [["", "Not a door"], ["in", "Its “in” leads in"], ["out", "Its “out” leads in"]];

export async function areasPage(root, signal) {
  let figures;
  async function load() {
    const [areas, cameras] = (await Promise.all([call("areas"), call("cameras")])).map((list) => list.items);
    figures = new Map(areas.map((area) => [area.id, describe(h(".stack"), area)]));
    const cards = areas.map((area) => areaCard(area, figures.get(area.id), load));
    fill(root, h("h1", "Areas"), h(".grid", cards), newArea(areas, cameras, load));
  }
  await load();
  repeat(signal, 1000, async () => {
    for (const area of (await call("areas")).items) describe(figures.get(area.id) ?? h("div"), area);
  });
}

function describe(root, area) {
  const since = new Date(area.since).toLocaleString();
  return fill(
    root,
    h(".row", h("span.count", area.count ?? "–"), h("span.quiet", "people")),
    area.doors.length > 0 && h("p.quiet", `${area.in} in, ${area.out} out since ${since}`),
    area.missing.length > 0 && h("p.problem", `Missing: ${area.missing.join(", ")}`),
  );
}

function areaCard(area, figures, reload) {
  const [path, problem] = [`areas/${area.id}`, h("p.problem")];
  const change = (...what) => request(...what).then(reload);
  const confirmed = (question, ...what) => () => confirm(question) && attempt(problem, () => change(...what));
  return h(
    ".card",
    h("h2", title(area)),
    figures,
    rulesPanel(area, (alerts) => change(path, "PATCH", { alerts })),
    h(
      ".row",
      area.doors.length > 0 && button("Reset", confirmed("Count in and out from 0?", `${path}/reset`, "POST")),
      !area.read_only && button("Delete area", confirmed("Delete this area?", path, "DELETE")),
    ),
    problem,
  );
}

function newArea(areas, cameras, reload) {
  const parts = cameras.map((camera) =>
    h(
      ".stack.entry",
      h("b", title(camera)),
      h(".row", [{ id: "", name: "Whole picture" }, ...camera.zones].map((zone) => check(title(zone), { name: `zone/${camera.id}/${zone.id}` }))),
      h(".fields", camera.lines.map((line) => choice(title(line), `line/${camera.id}/${line.id}`, WAYS))),
    ),
  );
  const about = h(".fields", field("Area name", "name", { required: true, maxLength: 200 }), field("Reset daily at", "reset_at", { type: "time" }));

  async function add({ name, reset_at, ...chosen }) {
    const area = { id: idFor(name, "area", areas), name, reset_at, timezone, zones: [], doors: [] };
    for (const [key, value] of Object.entries(chosen)) {
      const [kind, camera, id] = key.split("/");
      if (kind === "zone") area.zones.push({ camera, zone: id || null });
      else if (value) area.doors.push({ camera, line: id, reverse: value === "out" });
    }
    await call("areas", "POST", area);
    await reload();
  }
  const hint = h("p.quiet", "An area sums the zones that you tick. With none, it counts in less out at its doors.");
  const adding = form([hint, about, ...parts, h(".row", h("button.primary", "Add area"))], add);
  return h("details.card.narrow", { open: !areas.length }, h("summary", "New area"), adding);
}
