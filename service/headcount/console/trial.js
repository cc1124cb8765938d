// Tries a moved line or other settings on a recording, and offers to give them to the camera.

import { call, change, mayChange, request } from "./api.js";
import { button, fill, h, refill } from "./dom.js";
import { Editor } from "./editor.js";
import { choice, held, number, toggle } from "./fields.js";
import { Form } from "./form.js";
import { modelField } from "./model-field.js";
import { lineShapes } from "./replay.js";
import { settingNames } from "./score.js";
import { listed, quoted, sentence, title } from "./words.js";

const POLL_MS = 1000;

/** `showTrial` gets the trial once it is done, and null while there is none. */
export function trialCard({ path, camera, recording: { settings }, replay, signal }, showTrial) {
  const editor = new Editor(replay.canvas);
  let [moving, following, trial] = [null, 0, null];
  const state = h(".stack");
  const placed = settings.lines.map((line) => ({
    line,
    points: held(`points-${line.id}`, () => form && draw()),
    anchor: choice(settings.lines.length > 1 ? `${title(line)} goes by` : "Goes by", `anchor-${line.id}`, [["head", "Heads"], ["foot", "Feet"]]),
  }));
  const linesNow = () => placed.map(({ line, points, anchor }) => ({ ...line, points: points.field.get(), anchor: anchor.field.get() }));
  const valuesOf = ({ lines, ...rest }) => ({ ...rest, ...Object.fromEntries(lines.flatMap(({ id, points, anchor }) => [[`points-${id}`, points], [`anchor-${id}`, anchor]])) });
  const others = [
    number("Threshold", "threshold", { placeholder: "automatic" }),
    number("Longest side, px", "max_side", { min: 64, max: 4096, step: 1, required: true }),
    number("Frames a second", "fps", { max: settings.fps || 60, required: true }),
    modelField(),
    toggle("Economy", "economy"),
    toggle("Follow heads that were missed", "carry"),
    toggle("Tell people apart by their looks", "reid"),
  ];
  const hint = h("p.quiet");
  const movers = placed.map(({ line, points }) => button(placed.length > 1 ? `Move ${quoted(title(line))}` : "Move the line", () => move(line.id, points)));
  const parts = [
    h(".row.tools", movers),
    hint,
    placed.map(({ points }) => points),
    h("details", h("summary", "Other settings"), h(".stack", h(".fields", placed.map(({ anchor }) => anchor), others.slice(0, 3)), others.slice(3))),
    h(".row", h("button.primary", "Try"), button("Start over", () => form.run(startOver))),
    state,
  ];
  let form = null;
  form = new Form(parts, start, valuesOf(settings));

  function draw() {
    replay.shapes = lineShapes(linesNow()).map((shape) => ({ ...shape, chosen: shape.id === moving }));
    replay.redraw();
  }

  function move(id, points) {
    if ((moving = id)) {
      editor.start(points.field, 2, 2, false);
      replay.canvas.scrollIntoView({ block: "nearest" });
    } else editor.stop();
    fill(hint, id && "Drag the line's ends on the picture, and then press Try.");
    draw();
  }

  async function start() {
    const body = { ...Object.fromEntries(others.map(({ field }) => [field.name, field.get()])), lines: linesNow() };
    const started = await call(`${path}/trial`, { method: "POST", body });
    form.reset();
    move(null);
    follow(started);
  }

  async function startOver() {
    await request(`${path}/trial`, { method: "DELETE" });
    form.reset(valuesOf(settings));
    move(null);
    follow(null);
  }

  async function follow(first) {
    const turn = ++following;
    for (trial = first, show(); trial?.state === "running"; show()) {
      await new Promise((go) => setTimeout(go, POLL_MS));
      const next = await call(`${path}/trial`).catch(({ status }) => (status === 404 ? { state: "failed", error: "it was stopped, or the service was restarted" } : trial));
      if (turn !== following || signal.aborted) return;
      trial = next;
    }
  }

  let wasDone = false;
  function show() {
    const isDone = trial?.state === "done";
    const changed = isDone ? settingNames(Object.keys(trial.changes)) : [];
    refill(
      state,
      trial?.state === "running" && [h("p.quiet", "The recording is being analysed again. You can leave this page meanwhile."), h("progress", { value: trial.progress, ariaLabel: "Progress of the trial" })],
      trial?.state === "failed" && h("p.problem", sentence(`The trial failed: ${trial.error}`)),
      isDone && h("p", changed.length ? `The trial changes ${listed(changed)}. Its score is in the table.` : "The trial changes nothing."),
      changed.length > 0 && mayChange(camera) && h(".row", button("Give these settings to the camera", () => form.run(adopt))),
    );
    if (isDone || wasDone) showTrial(isDone ? trial : null);
    wasDone = isDone;
  }

  async function adopt() {
    const { lines = [], ...rest } = trial.changes;
    const was = (id) => settings.lines.find((each) => each.id === id);
    const moved = lines.filter(({ id, points, anchor }) => String(points) !== String(was(id).points) || anchor !== was(id).anchor);
    await change(`cameras/${camera.id}`, (now) => {
      if (now.rotate !== settings.rotate) throw new Error("The camera's picture has been turned since this recording.");
      if (!moved.every(({ id }) => now.lines.some((each) => each.id === id))) throw new Error("The camera no longer has that line.");
      const placedAnew = now.lines.map((line) => moved.reduce((each, { id, points, anchor }) => (id === line.id ? { ...each, points, anchor } : each), line));
      return { ...rest, lines: placedAnew };
    });
    return "The camera has these settings now. Audit it again on a new recording to be sure of them.";
  }

  call(`${path}/trial`).then((last) => {
    if (following || form.edited.length || signal.aborted) return;
    form.reset(valuesOf({ ...settings, ...last.changes }));
    follow(last);
  }, () => {});
  return h("section.card.trial", h("h2", "Try a change on this recording"), form.element);
}
