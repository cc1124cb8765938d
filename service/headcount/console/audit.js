// A camera's recordings: making one, and the way to its tally and its score.

import { access, call, list, request, watch } from "./api.js";
import { confirmed } from "./dialog.js";
import { button, fill, h, heading, keyed, link, notice, refill } from "./dom.js";
import { number, text } from "./fields.js";
import { attempt, Form } from "./form.js";
import { problemAt } from "./problems.js";
import { Replay } from "./replay.js";
import { reviewPanels } from "./review.js";
import { clock } from "./score.js";
import { tallyPanels } from "./tally.js";
import { duration, moment, sentence, title } from "./words.js";

const NEXT_STEP = { none: "Tally", begun: "Go on tallying", finished: "See the score" };
const megabytes = (bytes) => Math.ceil(bytes / 2 ** 20).toLocaleString();

export async function auditPage(root, signal, id, recording) {
  const camera = await call(`cameras/${id}`);
  if (signal.aborted) return;
  const back = recording ? link("All recordings", `#/audit/${id}`) : link("Back to the camera", `#/cameras/${id}`);
  fill(root, h(".row", h("h1.grow", `Audit of ${title(camera)}`), back));
  if (!access.write) return root.append(notice("warn", "Recordings need the token that may write, and this one may only read."));
  try {
    await (recording ? recordingPart(root, signal, camera, recording) : listPart(root, signal, camera));
  } catch (error) {
    if (![403, 404, 409].includes(error.status)) throw error;
    root.append(notice("bad", sentence(error.message)));
  }
}

async function listPart(root, signal, camera) {
  const path = `cameras/${camera.id}`;
  const { days } = await call(`${path}/pictures`);
  const [rows, none, usage, problem] = [h(".rows"), h("p.quiet"), h("p.quiet"), h("p.problem", { role: "alert" })];
  const showRows = keyed(rows, ({ id }) => row(id));
  const load = (options) => Promise.all([list(`${path}/recordings`, options), call(`${path}/pictures`, options)]);
  const act = (action) => attempt(problem, async () => (await action()) && show(await load()));

  function show(now) {
    if (!now) return;
    const [recordings, { items, used_bytes, max_bytes }] = now;
    showRows(recordings);
    refill(none, !recordings.length && "There are none.");
    refill(usage, `The pictures of all cameras take ${megabytes(used_bytes)} of ${megabytes(max_bytes)} MB.`);
    eraser.hidden = !items.length;
  }

  function row(id) {
    const [about, actions, own] = [h(".grow"), h(".row.tools"), `${path}/recordings/${id}`];
    const remove = async () => (await confirmed("Delete this recording?", ["Its pictures and its tally are deleted at once."], "Delete")) && request(own, { method: "DELETE" });
    function update(recording) {
      const { state, error, start } = recording;
      refill(about, h("b", moment(start)), h("p.quiet", describe(recording)), error && h("p.warning", sentence(`It ${state === "done" ? "ended early" : "failed"}: ${error}`)));
      refill(
        actions,
        state === "done" && link(NEXT_STEP[recording.tally], `#/audit/${camera.id}/${id}`, ".button.primary"),
        state === "recording" && button("Stop", () => act(() => request(`${own}/stop`, { method: "POST" }))),
        button("Delete", () => act(remove), ".danger"),
      );
    }
    return [h(".row.entry", about, actions), update];
  }

  async function record({ values: { minutes, start } }) {
    if (start && new Date(start) < Date.now() - 60_000) throw problemAt("start", "That time has passed. Leave this empty to start now.");
    await call(`${path}/recordings`, { method: "POST", body: { seconds: 60 * minutes, start: start && new Date(start) } });
    form.reset({ minutes });
    show(await load());
  }

  async function eraseAll() {
    const lost = ["Every recording and every frame for teaching is deleted at once, with its tally or marks. The last audit's figures stay."];
    return (await confirmed("Delete all stored pictures of this camera?", lost, "Delete")) && request(`${path}/pictures`, { method: "DELETE" });
  }

  const eraser = Object.assign(button("Delete all stored pictures", () => act(eraseAll), ".danger"), { hidden: true });
  const fields = [
    number("Minutes", "minutes", { min: 0.1, max: 15, required: true, hint: "Up to 15. Aim for 50 crossings or more." }),
    text("Start", "start", { type: "datetime-local", hint: "Leave it empty to start now." }),
  ];
  const stores = h("p.notice.gap", `This stores pictures of people. They are deleted after ${days} ${days === 1 ? "day" : "days"}, or when you delete them.`, camera.privacy === "blur" && " You will see them blurred.");
  const form = new Form([h(".fields.when", fields), stores, h(".row", h("button.primary", "Record"))], record, { minutes: 10 });
  const obstacle =
    (camera.privacy === "no_pictures" && "This camera's pictures are never shown, so it cannot be recorded.") ||
    (!camera.lines.length && "Draw a line on the camera's page first. An audit compares that line's count with yours.");
  const intro = h("p", "Record the camera at a busy time, and tally who crosses its line. You then see how well the machine's count agrees with yours.");
  root.append(
    h(
      ".columns.halves",
      h("section.card", h("h2", "A new recording"), intro, obstacle ? notice("warn", obstacle) : form.element),
      h("section.card", heading("Recordings"), rows, none, problem, usage, h(".row", eraser)),
    ),
  );
  watch(signal, 1000, load, show);
}

function describe({ state, start, end, seconds, missing_s, expires }) {
  const planned_s = (new Date(end) - new Date(start)) / 1000;
  if (state === "waiting") return `It will record for ${duration(planned_s)}.`;
  if (state === "recording") return `Recording: ${clock(seconds)} of ${clock(planned_s)}`;
  if (state === "failed") return "";
  return `${duration(seconds)}${missing_s >= 1 ? `, of which ${duration(missing_s)} had no pictures` : ""} · kept until ${moment(expires)}`;
}

async function recordingPart(root, signal, camera, id) {
  const path = `cameras/${camera.id}/recordings/${id}`;
  const [recording, frames] = await Promise.all([call(path), call(`${path}/frames`)]);
  const body = h(".stack");
  let step;
  signal.addEventListener("abort", () => step?.abort());

  async function show(scored) {
    const tally = await call(`${path}/tally`);
    const score = (scored ?? tally.finished) && (await call(`${path}/score`));
    if (signal.aborted) return;
    step?.abort();
    step = new AbortController();
    const replay = new Replay(`cameras/${camera.id}/pictures/${id}`, frames, recording.settings.lines, step.signal);
    const given = { path, camera, recording, replay, signal: step.signal };
    fill(body, score ? reviewPanels(given, score, () => show(false)) : tallyPanels(given, tally, () => show(true)));
  }
  root.append(body);
  await show();
}
