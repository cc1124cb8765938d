// Plays a recording's frames at any speed. If they come too slowly it slows down, so nobody slips by unseen.

import { request } from "./api.js";
import { button, fill, h, refill } from "./dom.js";
import { choice } from "./fields.js";
import { paint } from "./paint.js";
import { clock } from "./score.js";
import { sentence, title } from "./words.js";

const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 4, 8, 16].map((speed) => [speed, `${speed}×`]);
const [MOST_FPS, AHEAD, KEPT, SKIP_S, LONGEST_WAIT_S, TRAIL_S] = [20, 4, 40, 2, 2, 3];

export const lineShapes = (lines) => lines.map((line) => ({ ...line, kind: "lines", label: title(line) }));

export class Replay {
  /** The frame that is on the canvas. */
  number = -1;
  /** Results with their `frame`, whose heads are drawn. */
  heads = [];
  onshow = () => {};
  #blobs = new Map();
  #picture = null;
  #turn = 0;
  #playing = false;

  constructor(path, { times, ...size }, lines, signal) {
    Object.assign(this, { path, times, size, shapes: lineShapes(lines) });
    this.canvas = h("canvas.picture", { role: "img", ariaLabel: "The recording" });
    this.slider = h("input.grow", { type: "range", min: 0, max: times.length - 1, value: 0, ariaLabel: "Time", oninput: () => this.#go(this.slider.valueAsNumber) });
    this.speed = choice("Speed", null, SPEEDS, { onchange: ({ target }) => target.blur() });
    this.speed.field.set(1);
    [this.time, this.problem, this.toggler] = [h("span.quiet"), h("p.problem", { role: "alert" }), button("Play", () => this.toggle(), ".play")];
    this.screen = h(".screen", this.canvas);
    this.controls = [
      h(".row.timeline", this.slider, this.time),
      h(".row.tools.inline", this.toggler, button(`−${SKIP_S} s`, () => this.skip(-1)), button(`+${SKIP_S} s`, () => this.skip(1)), h(".grow"), this.speed),
      this.problem,
    ];
    const resizing = new ResizeObserver(() => requestAnimationFrame(() => this.redraw()));
    resizing.observe(this.screen);
    signal.addEventListener("abort", () => (this.pause(), resizing.disconnect()));
    addEventListener("visibilitychange", () => this.pause(), { signal });
  }

  get now() {
    return this.times[Math.max(0, this.number)];
  }

  get length() {
    return this.times.at(-1);
  }

  redraw() {
    const result = this.heads.find((each) => each.frame === this.number);
    const earlier = this.heads.filter((each) => each.frame <= this.number && this.now - each.pts <= TRAIL_S);
    paint(this.canvas, result ?? this.size, { picture: this.#picture, result: result ?? { heads: [] }, earlier }, this.shapes);
  }

  seek(seconds) {
    return this.#go(this.#at(seconds));
  }

  async skip(way) {
    const wasPlaying = this.#playing;
    if ((await this.#go(way > 0 ? Math.max(this.#at(this.now + SKIP_S), Math.min(this.number + 1, this.times.length - 1)) : this.#at(this.now - SKIP_S))) && wasPlaying) this.play();
  }

  async toggle() {
    if (this.#playing) this.pause();
    else if (this.now < this.length || (await this.#go(0))) this.play();
  }

  pause() {
    this.#turn++;
    this.#playing = false;
    refill(this.toggler, "Play");
  }

  async play(until = Infinity) {
    const [turn, last] = [++this.#turn, this.#at(until)];
    this.#playing = true;
    refill(this.toggler, "Pause");
    for (let dueMs = performance.now(); this.number < last; ) {
      const speed = this.speed.field.get();
      const after = (number) => Math.min(last, Math.max(number + 1, this.#at(this.times[Math.max(0, number)] + speed / MOST_FPS)));
      const next = after(this.number);
      for (let [count, number] = [0, next]; count < AHEAD; count++, number = after(number)) this.#blob(number);
      dueMs = Math.max(dueMs + (1000 * Math.min(this.times[next] - this.now, LONGEST_WAIT_S)) / speed, performance.now());
      await new Promise((go) => setTimeout(go, dueMs - performance.now()));
      if (!(await this.#show(next, turn))) return;
    }
    this.pause();
  }

  /** Gives the last frame that is not after the time. */
  #at(seconds) {
    return Math.max(0, this.times.findLastIndex((each) => each <= seconds + 1e-6));
  }

  #go(number) {
    this.pause();
    return this.#show(number, this.#turn);
  }

  #blob(number) {
    if (!this.#blobs.has(number)) {
      const loading = request(`${this.path}/${number}.jpg`).then(({ blob }) => blob);
      loading.catch(() => this.#blobs.delete(number));
      this.#blobs.set(number, loading);
      if (this.#blobs.size > KEPT) this.#blobs.delete(this.#blobs.keys().next().value);
    }
    return this.#blobs.get(number);
  }

  /** Tells whether it was shown. It is not if something else was asked for meanwhile. */
  async #show(number, turn) {
    const picture = await this.#blob(number).then(createImageBitmap).catch((error) => error);
    if (turn !== this.#turn) return Boolean(picture.close?.());
    this.#picture?.close();
    this.#picture = picture instanceof ImageBitmap ? picture : null;
    fill(this.problem, !this.#picture && sentence(picture.message));
    if (this.#picture) {
      this.number = this.slider.value = this.canvas.dataset.frame = number;
      fill(this.time, `${clock(this.now, 1)} / ${clock(this.length, 1)}`);
      this.onshow();
    } else this.pause();
    this.redraw();
    return Boolean(this.#picture);
  }
}
