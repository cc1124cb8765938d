// Draws and edits one zone, line, mask or floor on the picture, by mouse or finger.

import { attempt, button, choice, field, fill, form, h, idFor, number } from "./dom.js";

const POINTS = { lines: [2, 2], floor: [4, 4], zones: [3, 100], masks: [3, 100] };
const HINTS = {
  lines: "Click the line's two ends, or drag from one to the other. The arrow shows “in”.",
  zones: "Click each corner. Drag a corner to move it, and double-click it to take it out.",
  masks: "Click the corners of what should be ignored, such as a poster or a mirror.",
  floor: "Click four points on the floor, in order around them, and give their distances.",
};
const ANCHORS = [["head", "Heads"], ["foot", "Feet, for one drawn on the floor"]];
const DISTANCES = ["1 to 2", "2 to 3", "3 to 4", "4 to 1", "1 to 3, if no rectangle"];
const GRAB_PX = 14;

export class Editor {
  /** The shape being edited, as {kind, id, points}, or null. */
  draft = null;
  panel = h("div", { hidden: true });
  #held = -1;

  /** `save` takes a function from the camera's settings to their changes. */
  constructor(canvas, save, redraw) {
    Object.assign(this, { canvas, save, redraw });
    canvas.onpointerdown = (event) => this.draft && this.#press(event);
    canvas.onpointermove = (event) => this.#held >= 0 && this.#drag(event);
    canvas.onpointerup = canvas.onpointercancel = () => (this.#held = -1);
    canvas.ondblclick = (event) => this.draft && this.#takeOut(this.#nearest(event));
  }

  open(kind, shape = {}) {
    this.draft = { kind, id: shape.id, points: [...(shape.points ?? [])], drawing: !shape.points };
    const problem = h("p.problem");
    const remove = () => attempt(problem, () => this.#store(null));
    const buttons = h(
      ".row",
      h("button.primary", "Save"),
      button("Cancel", () => this.close()),
      kind === "lines" && button("Swap in and out", () => this.redraw(this.draft.points.reverse())),
      shape.points && button("Delete", remove),
    );
    const parts = [h("p.quiet", HINTS[kind]), h(".fields", fieldsOf(kind, shape)), buttons, problem];
    this.#show(form(parts, (values) => this.#submit(values)));
    this.canvas.scrollIntoView({ block: "nearest" });
  }

  close() {
    this.draft = null;
    this.#show(null);
  }

  #show(content) {
    fill(this.panel, content).hidden = !content;
    this.canvas.classList.toggle("editing", Boolean(content));
    this.redraw();
  }

  #submit(values) {
    const { kind, points } = this.draft;
    if (points.length < POINTS[kind][0]) throw new Error(`Put at least ${POINTS[kind][0]} points on the picture.`);
    return this.#store(kind === "floor" ? { points, distances_m: Object.values(values).filter(Boolean) } : { points, ...values });
  }

  async #store(shape) {
    const { kind, id } = this.draft;
    await this.save((camera) => {
      if (kind === "floor") return { floor: shape };
      const list = camera[kind];
      const saved = shape ? [{ id: id ?? idFor(shape.name, kind.slice(0, -1), list), ...shape }] : [];
      return { [kind]: list.some((each) => each.id === id) ? list.flatMap((each) => (each.id === id ? saved : each)) : [...list, ...saved] };
    });
    this.close();
  }

  #place({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const fractions = [(clientX - left) / width, (clientY - top) / height];
    return fractions.map((each) => Number(Math.min(1, Math.max(0, each)).toFixed(4)));
  }

  #apart([x1, y1], [x2, y2]) {
    return Math.hypot((x1 - x2) * this.canvas.clientWidth, (y1 - y2) * this.canvas.clientHeight);
  }

  #nearest(event) {
    const distances = this.draft.points.map((point) => this.#apart(point, this.#place(event)));
    return distances.indexOf(Math.min(GRAB_PX, ...distances));
  }

  #press(event) {
    const [{ kind, points, drawing }, place] = [this.draft, this.#place(event)];
    this.canvas.setPointerCapture(event.pointerId);
    this.#held = this.#nearest(event);
    this.draft.added = this.#held < 0 ? event.timeStamp : this.draft.added;
    if (this.#held >= 0 || points.length === POINTS[kind][1]) return;
    // A corner that is added to a finished outline goes where it lengthens that least.
    const detours = points.map((point, n) => {
      const next = points[(n + 1) % points.length];
      return this.#apart(point, place) + this.#apart(place, next) - this.#apart(point, next);
    });
    this.#held = drawing ? points.length : 1 + detours.indexOf(Math.min(...detours));
    points.splice(this.#held, 0, place);
    this.redraw();
  }

  #drag(event) {
    const [{ kind, points }, place] = [this.draft, this.#place(event)];
    if (kind === "lines" && points.length === 1) {
      if (this.#apart(points[0], place) < GRAB_PX) return;
      this.#held = 1;
    }
    points[this.#held] = place;
    this.redraw();
  }

  #takeOut(index) {
    const { kind, points, added } = this.draft;
    // Many end an outline with a double click, which must not undo its last corner.
    const justAdded = performance.now() - added < 600;
    if (index >= 0 && !justAdded && points.length > POINTS[kind][0]) this.redraw(points.splice(index, 1));
  }
}

function fieldsOf(kind, shape) {
  if (kind === "floor") {
    return DISTANCES.map((text, n) => number(`Metres, ${text}`, `d${n}`, { value: shape.distances_m?.[n] ?? "", required: n < 4 }));
  }
  const name = field("Name", "name", { value: shape.name ?? "", maxLength: 200 });
  return [name, kind !== "masks" && choice("Goes by", "anchor", ANCHORS, shape.anchor)];
}
