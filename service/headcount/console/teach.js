// Teaching at one camera: picking frames, correcting them, fine-tuning, and choosing the model.

import { access, call, list, request, watch } from "./api.js";
import { confirmed } from "./dialog.js";
import { button, download, fill, h, heading, link, notice, refill } from "./dom.js";
import { choice } from "./fields.js";
import { attempt } from "./form.js";
import { frameEditor } from "./teach-frames.js";
import { modelsPanel } from "./teach-models.js";
import { duration, moment, sentence, title } from "./words.js";

const SPANS = [[10, "10 minutes"], [2, "2 minutes"], [60, "An hour"], [480, "8 hours"], [1440, "A day"]];
const STAGES = { preparing: "Getting ready", training: "Learning", exporting: "Making the model fast", scoring: "Comparing old and new", auditing: "Comparing them on the audit" };

const problemLine = () => h("p.problem", { role: "alert" });
const shownIf = (element, shown) => !(element.hidden = !shown);

export async function teachPage(root, signal, id) {
  const camera = await call(`cameras/${id}`);
  if (signal.aborted) return;
  const top = h(".row", h("h1.grow", "Teach the model"), link(`Back to ${title(camera)}`, `#/cameras/${id}`));
  if (!access.write) return fill(root, top, notice("warn", "Teaching needs the token that may write."));
  const path = `cameras/${id}/teaching`;
  const notices = h(".stack");
  const [picking, showPicking] = pickingPanel(path);
  const [editor, showFrames] = frameEditor(path, signal);
  const [training, showTraining] = trainingPanel(path);
  const [models, showModels] = modelsPanel(id);
  fill(root, top, notices, picking, editor, training, models);

  async function load(options) {
    // A model is stored before its training is done, so in this order it is never missed.
    const teaching = await call(path, options).catch((error) => (error.status === 409 ? { refusal: error } : Promise.reject(error)));
    const [camera, models] = await Promise.all([call(`cameras/${id}`, options), list("models", options)]);
    return { teaching, camera, models };
  }
  function show(now, error) {
    const closed = now?.camera.privacy === "no_pictures";
    const refusal = now?.teaching.refusal ?? (error?.status ? error : null);
    refill(
      notices,
      refusal && notice("bad", sentence(refusal.message)),
      closed && notice("warn", "This camera's pictures are never shown, so it cannot be taught."),
      now?.teaching.cannot_train && notice("warn", sentence(now.teaching.cannot_train), " Until then, you can correct frames and download the labels."),
    );
    if (!now) return;
    const { teaching, camera } = now;
    const ready = !closed && teaching.frames?.length > 0 && teaching.picking_s === null;
    if (shownIf(picking, !teaching.refusal && (teaching.id || !closed))) showPicking(teaching, camera);
    showFrames(ready ? teaching : null, camera);
    if (shownIf(training, ready)) showTraining(teaching);
    showModels(now.models, camera);
  }
  for (const each of [picking, editor, training, models]) each.hidden = true;
  watch(signal, 700, load, show);
}

function pickingPanel(path) {
  const [problem, words] = [problemLine(), h(".stack")];
  const span = choice("Watch for", "minutes", SPANS);
  const begin = () => call(`${path}/picking`, { method: "POST", body: { minutes: span.field.get() } });
  async function forget() {
    const lost = ["Your corrections go with them, and a fine-tuning that runs is stopped. Taught models stay."];
    if (await confirmed("Delete these frames?", lost, "Delete")) await request(path, { method: "DELETE" });
  }
  const act = (text, action, kind) => button(text, () => attempt(problem, action), kind);
  const start = h(".row.inline", span, act("Pick frames", begin, ".primary"));
  const stop = act("Stop and keep these", () => request(`${path}/picking`, { method: "DELETE" }));
  const remove = act("Delete frames", forget, ".danger");

  function show({ id, frames, picking_s: left, picking_error: error, expires }, camera) {
    const some = `${frames.length} ${frames.length === 1 ? "frame" : "frames"}`;
    refill(
      words,
      !id && h("p", "The service watches the camera, and keeps up to 40 frames that differ from each other and that the model is unsure of. Choose a time with both quiet and busy moments."),
      !id && h("p.quiet", "This stores pictures of people on the service's disk. They expire by themselves, and you can delete them at any time."),
      left !== null && h("p", `Picked ${some} so far. It goes on for ${duration(left)}, also if you leave this page.`),
      left !== null && camera.status !== "online" && notice("warn", `The camera is ${camera.status}, so no frames are coming.`),
      id && left === null && h("p", `Picked ${some}. `, h("span.quiet", `They are stored until ${moment(expires)}.`)),
      id && left === null && frames.length < 30 && h("p.warning", "A model learns better from 30 frames or more. To get more, delete these, and pick for longer or at a busier time."),
      error && notice("warn", sentence(`picking ended early: ${error}`)),
    );
    shownIf(start, !id);
    shownIf(stop, left !== null);
    shownIf(remove, id);
  }
  return [h("section.card", heading("1. Pick frames", stop, remove), words, start, problem), show];
}

function trainingPanel(path) {
  const [problem, words, stage] = [problemLine(), h(".stack"), h("span.quiet")];
  const bar = h("progress.grow", { ariaLabel: "Fine-tuning" });
  const act = (text, action, kind) => button(text, () => attempt(problem, action), kind);
  const start = act("Fine-tune", () => call(`${path}/training`, { method: "POST" }), ".primary");
  const labels = act("Download labels", async () => download((await request(`${path}/labels.zip`)).blob, `${path.split("/")[1]}-labels.zip`));
  const running = h(".row", bar, stage, act("Cancel", () => request(`${path}/training`, { method: "DELETE" })));

  function show({ frames, min_checked: least, cannot_train: cannot, training }) {
    const [checked, state] = [frames.filter((each) => each.checked).length, training?.state];
    refill(
      words,
      h("p", "The model learns from the frames that you have checked, which takes about five minutes on an idle machine. The cameras come first, and count on as they are."),
      checked < least && h("p.quiet", `Check at least ${least} frames first.`),
      state === "failed" && notice("bad", sentence(`fine-tuning failed: ${training.error}`), " The camera's model is unchanged."),
      state === "cancelled" && h("p.quiet", "Fine-tuning was cancelled."),
      state === "done" && h("p.good", "Fine-tuning is done."),
      state === "done" && training.error && h("p.warning", sentence(`the models were not compared on the audit: ${training.error}`)),
    );
    start.disabled = Boolean(cannot) || checked < least || state === "running";
    labels.disabled = !checked;
    shownIf(running, state === "running");
    bar.value = training?.progress ?? 0;
    refill(stage, `${STAGES[training?.stage]}, ${Math.floor(100 * bar.value)}%`);
  }
  return [h("section.card", heading("3. Fine-tune"), words, running, h(".row", start, labels), problem), show];
}
