// A camera's zones, lines, masks, floor and crop: their list with its figures, and the forms that change them.

import { mayChange } from "./api.js";
import { areasUsing } from "./area-parts.js";
import { confirmed } from "./dialog.js";
import { button, h, keyed, refill } from "./dom.js";
import { Editor } from "./editor.js";
import { choice, held, idNote, nameField, number } from "./fields.js";
import { Form, Slot, withItem } from "./form.js";
import { problemAt } from "./problems.js";
import { duration, listed, quoted, title } from "./words.js";

const OUTLINE = "Drag a corner to move it, and double-click it to take it out.";
const KINDS = {
  lines: { noun: "line", tool: "Draw line", points: [2, 2], hint: "Click the line's two ends, or drag from one to the other. The arrow shows “in”." },
  zones: { noun: "zone", tool: "Draw zone", points: [3, 100], hint: `Click each corner. ${OUTLINE}` },
  masks: { noun: "mask", tool: "Draw mask", points: [3, 100], hint: `Click the corners of what should be ignored, such as a poster or a mirror. ${OUTLINE}` },
  floor: { noun: "floor", tool: "Measure floor", points: [4, 4], hint: "Click four points on the floor, in order around them, and give their distances." },
  crop: { noun: "crop", tool: "Crop", points: [2, 2], hint: "Drag from one corner to the opposite one. Only that part is analysed, which is quicker." },
};
const ANCHORS = [["head", "Heads"], ["foot", "Feet, for one drawn on the floor"]];
const DISTANCES = ["1 to 2", "2 to 3", "3 to 4", "4 to 1", "1 to 3, if no rectangle"];
// A camera has one of each of these. They are stored otherwise than a form holds them.
const SINGLE = {
  floor: {
    toForm: ({ distances_m, ...rest }) => ({ name: "Floor", ...rest, ...Object.fromEntries(distances_m.map((metres, n) => [`d${n}`, metres])) }),
    toStore: ({ points, camera_height_m, ...metres }) => ({ points, camera_height_m, distances_m: Object.values(metres) }),
  },
  crop: {
    toForm: (box) => ({ name: "Crop", points: [box.slice(0, 2), box.slice(2)] }),
    toStore: ({ points: [[x1, y1], [x2, y2]] }) => [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)],
  },
};

function itemsOf(camera, kind) {
  if (!SINGLE[kind]) return camera[kind];
  return camera[kind] ? [{ id: kind, ...SINGLE[kind].toForm(camera[kind]) }] : [];
}

export class Shapes {
  #camera;
  #result;
  #draft = null;
  #rows = h(".rows");
  #hint = h("p.quiet");
  #draw = keyed(this.#rows, (shape) => this.#row(shape));

  /** `save` takes a function from the camera's stored settings to their changes. */
  constructor(camera, canvas, save, redraw) {
    Object.assign(this, { canvas, save, redraw, editor: new Editor(canvas), list: [this.#rows, this.#hint] });
    this.#camera = camera;
    this.slot = new Slot(() => this.redraw((this.#draft = null), this.editor.stop()));
    this.panel = this.slot.element;
    const tool = ([kind, { tool: text }]) => button(text, () => this.#open(kind, SINGLE[kind] && kind));
    this.tools = h(".row.grow.tools", mayChange(camera) && Object.entries(KINDS).map(tool));
  }

  get #saved() {
    return Object.keys(KINDS).flatMap((kind) => itemsOf(this.#camera, kind).map((shape) => ({ ...shape, kind, label: title(shape) })));
  }

  /** The shapes to paint, with the one being edited in place of its saved self. */
  get drawn() {
    const draft = this.#draft;
    return draft ? [...this.#saved.filter(({ kind, id }) => kind !== draft.kind || id !== draft.id), { ...draft, chosen: true }] : this.#saved;
  }

  show(camera) {
    this.#camera = camera;
    this.showFigures(this.#result);
  }

  showFigures(result) {
    this.#result = result;
    const saved = this.#saved;
    this.#draw(saved, ({ kind, id }) => `${kind}/${id}`);
    refill(this.#hint, !saved.length && mayChange(this.#camera) && "Draw a line to count in and out, or a zone to count who is inside and for how long.");
  }

  #row({ kind, id }) {
    const [name, text] = [h(`b.swatch.${kind}`), h("p.quiet")];
    const row = h(".row.entry", h(".grow", name, text), mayChange(this.#camera) && button("Edit", () => this.#open(kind, id)));
    return [row, (shape) => [refill(name, shape.label), refill(text, describe(shape, this.#result))]];
  }

  #open(kind, id) {
    const { noun, hint, points: [least, most] } = KINDS[kind];
    this.slot.open(() => {
      const shape = itemsOf(this.#camera, kind).find((each) => each.id === id);
      const points = held("points", (now) => this.redraw((this.#draft = { kind, id, points: now ?? [] })));
      const buttons = this.slot.buttons(
        "Save",
        kind === "lines" && button("Swap in and out", () => points.field.set(points.field.get()?.toReversed())),
        shape && !SINGLE[kind] && idNote(id),
        shape && button("Delete", () => form.run(() => this.#remove(kind, shape)), ".danger"),
      );
      const parts = [h("p", h("b", `${shape ? "Editing the" : "A new"} ${noun}. `), hint), points, h(".fields", fieldsOf(kind)), buttons];
      const form = new Form(parts, () => this.#store(kind, id, form), shape);
      this.editor.start(points.field, least, most, !shape);
      return form;
    }).then(() => this.canvas.scrollIntoView({ block: "nearest" }));
  }

  async #store(kind, id, form) {
    const { noun, points: [least, most] } = KINDS[kind];
    if ((form.values.points?.length ?? 0) < least) throw problemAt("points", `Put ${least < most ? "at least " : ""}${least} points on the picture.`);
    await this.save((camera) => {
      if (!SINGLE[kind]) return { [kind]: withItem(camera[kind], id, form, noun) };
      form.follow(itemsOf(camera, kind)[0] ?? form.values);
      form.changesTo(itemsOf(camera, kind)[0] ?? {});
      return { [kind]: SINGLE[kind].toStore(form.given) };
    });
    this.slot.close();
  }

  async #remove(kind, shape) {
    const { noun } = KINDS[kind];
    const needsIt = (rule) => (kind === "zones" && rule.zone === shape.id) || (kind === "floor" && rule.measure === "density");
    const rules = this.#camera.alerts.filter(needsIt);
    const counts = kind === "zones" || kind === "lines";
    const lost = [
      counts && (await areasUsing(this.#camera.id, noun, shape.id)),
      rules.length > 0 && `Its alerts are deleted too: ${listed(rules.map((rule) => quoted(title(rule))))}.`,
      counts && "Its totals go with it.",
    ];
    if (!(await confirmed(`Delete the ${noun}${SINGLE[kind] ? "" : ` ${quoted(title(shape))}`}?`, lost, "Delete"))) return;
    await this.save((camera) => ({
      [kind]: SINGLE[kind] ? null : camera[kind].filter(({ id }) => id !== shape.id),
      ...(rules.length && { alerts: camera.alerts.filter(({ id }) => !rules.some((rule) => rule.id === id)) }),
    }));
    this.slot.close();
  }
}

function fieldsOf(kind) {
  if (kind === "floor") {
    const height = number("Camera's height, m", "camera_height_m", { min: 1.8, max: 10_000, placeholder: "estimated", hint: "Give it if the camera looks straight down." });
    return [...DISTANCES.map((text, n) => number(`Metres, ${text}`, `d${n}`, { min: 0.01, max: 10_000, required: n < 4 })), height];
  }
  return [
    kind !== "crop" && nameField("Name"),
    (kind === "zones" || kind === "lines") && choice("Goes by", "anchor", ANCHORS),
    kind === "zones" && number("Shortest visit, s", "min_visit_s", { placeholder: "0", hint: "Someone who leaves sooner makes no visit." }),
  ];
}

function describe(shape, result) {
  if (shape.kind === "masks") return "Heads here are ignored";
  if (shape.kind === "crop") return "Only this part is analysed";
  if (shape.kind === "floor") return `Sides of ${[shape.d0, shape.d1, shape.d2, shape.d3].join(", ")} m`;
  const figures = result?.[shape.kind][shape.id];
  if (!figures) return "–";
  const { count, density, dwell_s, mean_dwell_s, wait_s } = figures;
  const parts = [
    count !== undefined && `${count} inside`,
    typeof density === "number" && `${density} people a m²`,
    `${figures.in} in, ${figures.out} out`,
    dwell_s && `longest stay ${duration(dwell_s)}`,
    mean_dwell_s && `a visit takes ${duration(mean_dwell_s)}`,
    wait_s && `expected wait ${duration(wait_s)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}
