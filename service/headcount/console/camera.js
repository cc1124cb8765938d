// One camera: its live picture, its zones and lines, its alerts, history and settings.

import { call, repeat } from "./api.js";
import { button, check, duration, fill, h, status, title } from "./dom.js";
import { Editor } from "./editor.js";
import { historyPanel } from "./history.js";
import { Live } from "./live.js";
import { heatPicture, paint } from "./paint.js";
import { rulesPanel } from "./rules.js";
import { settingsPanel } from "./settings.js";

const KINDS = { zones: "Draw zone", lines: "Draw line", masks: "Draw mask" };

export async function cameraPage(root, signal, id) {
  const path = `cameras/${id}`;
  let [camera, frame, heat, figures] = [await call(path), null, null, []];
  const canvas = h("canvas.picture", { role: "img", ariaLabel: "The live picture" });
  const [name, state, count, unit, note] = [h("h1"), h("span.grow"), h("span.count", "–"), h("span.quiet"), h("p.problem")];
  const [list, rules, settings] = [h(".stack"), h("div"), h("div")];
  const redraw = () => paint(canvas, frame, shapesOf(camera, editor.draft), heatBox.firstChild.checked && heat);
  const editor = new Editor(canvas, save, redraw);
  const [history, offerShapes] = historyPanel(id, signal);

  // Changes start from the settings of now, so that two operators do not undo each other's.
  async function save(changesOf) {
    camera = await call(path, "PATCH", changesOf(await call(path)));
    showSettings();
  }

  function showSettings() {
    name.textContent = title(camera);
    figures = Object.keys(KINDS).flatMap((kind) => camera[kind].map((shape) => ({ kind, shape, text: h("p.quiet") })));
    const rows = figures.map(({ kind, shape, text }) =>
      h(".row.entry", h(".grow", h("b", title(shape)), text), !camera.read_only && button("Edit", () => editor.open(kind, shape))),
    );
    fill(list, rows.length ? rows : h("p.quiet", "Draw a zone for occupancy and dwell time, or a line to count in and out."));
    fill(rules, rulesPanel(camera, (alerts) => save(() => ({ alerts })), camera.zones));
    fill(settings, settingsPanel(camera, save));
    offerShapes(camera);
  }

  function showResult(result, problem = "") {
    count.textContent = result?.count ?? "–";
    unit.textContent = result?.counter === "density" ? "people, by density" : "people";
    note.textContent = problem;
    canvas.classList.toggle("stale", !result);
    for (const { kind, shape, text } of figures) {
      text.textContent = kind === "masks" ? "Ignored" : describe(result?.[kind][shape.id]);
    }
    redraw();
  }

  async function loadHeat() {
    if (heatBox.firstChild.checked) heat = heatPicture((await call(`${path}/heatmap`)).seconds);
    redraw();
  }

  const heatBox = check("Heat map of the last day", { onchange: loadHeat });
  const tools = Object.entries(KINDS).map(([kind, text]) => button(text, () => editor.open(kind)));
  tools.push(button("Measure floor", () => editor.open("floor", camera.floor ?? {})));
  fill(
    root,
    h(".row", name, state),
    h(
      ".columns",
      h(".stack", h("section.card", canvas, note, editor.panel, h(".row", !camera.read_only && tools, heatBox)), history),
      h(
        ".stack",
        h("section.card", h(".row", count, unit), list),
        h("section.card", h("h2", "Alerts"), rules),
        h("details.card", h("summary", "Settings"), settings),
      ),
    ),
  );
  showSettings();

  const live = new Live(id);
  async function nextFrame() {
    const side = Math.min(1920, Math.max(320, Math.round(canvas.clientWidth * devicePixelRatio)));
    const next = await live.frame(camera.privacy === "no_pictures" ? null : side);
    frame?.picture?.close();
    frame = next;
    canvas.dataset.frame = frame.result.frame;
    showResult(frame.result);
  }
  repeat(signal, 200, nextFrame, (error) => showResult(null, error.message));
  repeat(signal, 10_000, loadHeat);
  repeat(signal, 1000, async () => {
    const now = await call(path);
    camera.privacy = now.privacy;
    fill(state, status(now.status));
  });
}

function shapesOf(camera, draft) {
  const saved = Object.keys(KINDS).flatMap((kind) => camera[kind].map((shape) => ({ ...shape, kind, label: title(shape) })));
  if (!draft) return saved;
  return [...saved.filter(({ kind, id }) => kind !== draft.kind || id !== draft.id), { ...draft, chosen: true }];
}

function describe(figures) {
  if (!figures) return "–";
  const { count, density, dwell_s, mean_dwell_s } = figures;
  const parts = [
    count !== undefined && `${count} inside`,
    typeof density === "number" && `${density} a m²`,
    `${figures.in} in, ${figures.out} out`,
    dwell_s && `longest stay ${duration(dwell_s)}`,
    mean_dwell_s && `a visit takes ${duration(mean_dwell_s)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}
