// Corrects the heads of picked frames: a click adds a mark, or takes one away.

import { call, request } from "./api.js";
import { button, fill, h, heading, keyed, refill } from "./dom.js";
import { choice, held } from "./fields.js";
import { Form, mayDiscard } from "./form.js";

const ZOOMS = [[1, "Whole"], [2, "2×"], [4, "4×"]];
const [MIN_RADIUS_PX, MAX_RADIUS_PX, USUAL_HEAD] = [5, 22, 0.025];

export function frameEditor(path, signal) {
  let [lesson, privacy, frames, frame, earlier] = [null, null, [], null, []];
  const picture = h("img", { alt: "The frame to correct", draggable: false });
  const [marks, where, done, strip] = [h(".marks"), h("b"), h("span.quiet"), h(".row.tools.strip")];
  const sheet = h(".sheet", { onclick: toggleHead }, picture, marks);
  const zoom = choice("Zoom", null, ZOOMS, { onchange: () => sheet.style.setProperty("--zoom", zoom.field.get()) });
  const heads = held("heads", draw);
  const undo = button("Undo", () => heads.field.set(earlier.pop()));
  const blurNote = h("p.quiet", "This camera blurs people, so mark where their heads are. The model learns from the sharp frames, which never leave the service.");
  const parts = [
    h(".easel", sheet),
    h(".row.inline", h("span.grow", where), zoom, undo, h("button.primary", "Save and next")),
    heads,
  ];
  const form = new Form(parts, save);
  const radiusPx = () => Math.min(MAX_RADIUS_PX * zoom.field.get(), Math.max(MIN_RADIUS_PX, 0.6 * (frame.head_size ?? USUAL_HEAD) * picture.clientWidth));
  const resizing = new ResizeObserver(() => frame && sheet.style.setProperty("--radius", `${radiusPx()}px`));
  resizing.observe(sheet);
  signal.addEventListener("abort", () => (resizing.disconnect(), URL.revokeObjectURL(picture.src)));

  function draw(points) {
    fill(marks, (points ?? []).map(([x, y]) => {
      const mark = h("i");
      Object.assign(mark.style, { left: `${100 * x}%`, top: `${100 * y}%` });
      return mark;
    }));
    undo.disabled = !earlier.length;
    const place = frames.findIndex(({ number }) => number === frame?.number) + 1;
    fill(where, points && `Frame ${place} of ${frames.length}: ${points.length} ${points.length === 1 ? "head" : "heads"}`);
  }

  function toggleHead({ clientX, clientY }) {
    if (!frame || form.element.ariaBusy === "true") return;
    const { left, top, width, height } = picture.getBoundingClientRect();
    const [x, y, points] = [clientX - left, clientY - top, heads.field.get()];
    const gaps = points.map((point) => Math.hypot(point[0] * width - x, point[1] * height - y));
    const nearest = gaps.indexOf(Math.min(...gaps));
    const added = [x / width, y / height].map((each) => Math.min(1, Math.max(0, Number(each.toFixed(5)))));
    earlier.push(points);
    heads.field.set(gaps[nearest] <= radiusPx() ? points.toSpliced(nearest, 1) : [...points, added]);
  }

  // The picture and its marks change together, so that no mark is saved for another frame.
  async function open(number) {
    const asked = lesson;
    const [next, { blob }] = await Promise.all([call(`${path}/frames/${number}`), request(`${path}/frames/${number}/picture.jpg`)]);
    if (asked !== lesson || signal.aborted) return;
    URL.revokeObjectURL(picture.src);
    picture.src = URL.createObjectURL(blob);
    await picture.decode();
    [frame, earlier] = [next, []];
    sheet.style.setProperty("--ratio", picture.naturalWidth / picture.naturalHeight);
    sheet.style.setProperty("--radius", `${radiusPx()}px`);
    form.reset(frame);
    drawStrip();
  }

  async function save() {
    if (!frame) return open(frames[0].number);
    const { number } = frame;
    form.reset(await call(`${path}/frames/${number}`, { method: "PUT", body: { heads: heads.field.get() } }));
    const others = frames.filter((each) => !each.checked && each.number !== number);
    const next = others.find((each) => each.number > number) ?? others[0] ?? frames.find((each) => each.number > number);
    if (next) await open(next.number);
    return others.length ? null : "Every frame is checked.";
  }

  const showButtons = keyed(strip, ({ number }) => {
    const go = button("", async () => (await mayDiscard(element)) && form.run(() => open(number)));
    return [go, ({ place, checked }) => {
      refill(go, place).classList.toggle("checked", checked);
      go.ariaLabel = `Frame ${place}${checked ? ", checked" : ""}`;
      go.ariaCurrent = number === frame?.number ? "true" : null;
    }];
  });
  const drawStrip = () => showButtons(frames.map((each, n) => ({ ...each, place: n + 1 })), (each) => each.number);

  /** Takes null while there is nothing to correct. */
  function show(teaching, camera) {
    const anew = (teaching?.id ?? null) !== lesson || camera.privacy !== privacy;
    [lesson, privacy, frames] = [teaching?.id ?? null, camera.privacy, teaching?.frames ?? []];
    [element.hidden, blurNote.hidden] = [!teaching, privacy !== "blur"];
    refill(done, `${frames.filter((each) => each.checked).length} of ${frames.length} checked`);
    if (anew) {
      frame = null;
      picture.removeAttribute("src");
      form.reset({});
    }
    if (teaching && !frame) form.run(() => open((frames.find((each) => !each.checked) ?? frames[0]).number));
    drawStrip();
  }

  const help = h("p", "Click the middle of each head that has no mark, and click a wrong mark to take it away. Mark every head, because the model learns that whatever has no mark is no head. Then save, also if nothing was wrong.");
  const element = h("section.card", heading("2. Correct the heads", done), help, blurNote, form.element, strip);
  return [element, show];
}
