// Places, moves and takes out the points of one shape on the picture, by mouse or finger.

const GRAB_PX = 14;

export class Editor {
  #shape = null;
  #held = -1;
  #addedMs = -Infinity;

  constructor(canvas) {
    this.canvas = canvas;
    canvas.onpointerdown = (event) => this.#shape && this.#press(event);
    canvas.onpointermove = (event) => this.#shape && this.#held >= 0 && this.#drag(event);
    canvas.onpointerup = canvas.onpointercancel = () => (this.#held = -1);
    canvas.ondblclick = (event) => this.#shape && this.#takeOut(this.#nearest(event));
  }

  /** `field` holds the points, of which there may be from `least` to `most`. */
  start(field, least, most, isNew) {
    this.#shape = { field, least, most, isNew };
    this.canvas.classList.add("editing");
  }

  stop() {
    this.#shape = null;
    this.canvas.classList.remove("editing");
  }

  get #points() {
    return this.#shape.field.get() ?? [];
  }

  set #points(points) {
    this.#shape.field.say("");
    this.#shape.field.set(points);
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
    const distances = this.#points.map((point) => this.#apart(point, this.#place(event)));
    return distances.indexOf(Math.min(GRAB_PX, ...distances));
  }

  #press(event) {
    const [points, place] = [this.#points, this.#place(event)];
    this.canvas.setPointerCapture(event.pointerId);
    this.#held = this.#nearest(event);
    if (this.#held >= 0 || points.length === this.#shape.most) return;
    // A corner that is added to a finished outline goes where it lengthens that least.
    const detours = points.map((point, n) => {
      const next = points[(n + 1) % points.length];
      return this.#apart(point, place) + this.#apart(place, next) - this.#apart(point, next);
    });
    this.#held = this.#shape.isNew ? points.length : 1 + detours.indexOf(Math.min(...detours));
    this.#addedMs = event.timeStamp;
    this.#points = points.toSpliced(this.#held, 0, place);
  }

  #drag(event) {
    const [points, place] = [this.#points, this.#place(event)];
    if (this.#shape.most === 2 && points.length === 1) {
      if (this.#apart(points[0], place) < GRAB_PX) return;
      this.#held = 1;
    }
    this.#points = points.toSpliced(this.#held, 1, place);
  }

  #takeOut(index) {
    // Many end an outline with a double click, which must not undo its last corner.
    const justAdded = performance.now() - this.#addedMs < 600;
    if (index >= 0 && !justAdded && this.#points.length > this.#shape.least) this.#points = this.#points.toSpliced(index, 1);
  }
}
