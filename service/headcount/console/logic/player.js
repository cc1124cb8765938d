// A player of a recording's frames. If they come too slowly it slows down, so nobody slips by unseen.

import { united } from "./spans.js";

export const SKIP_S = 2;
const MOST_FPS = 20;
const FRAMES_AHEAD = 4;
const FRAMES_KEPT = 40;
const LONGEST_WAIT_S = 2;

/**
 * Where frames come from. Files are kept for a while, and decoded when they are shown.
 * @typedef {{ fetch: (frame: number) => Promise<Blob>, decode: (file: Blob) => Promise<ImageBitmap> }} Source
 */

export class Player {
  /** The frame that is shown, or was last. */
  frame = 0;
  /** The frame that was last asked for. */
  wanted = 0;
  /** What has been played, or stepped through frame by frame. @type {import("./spans.js").Span[]} */
  watched = [];
  speed = 1;
  playing = false;
  error = "";
  /** @type {ImageBitmap | null} */
  picture = null;
  /** @type {Source | null} */
  #source = null;
  /** @type {Map<number, Promise<Blob>>} */
  #files = new Map();
  /** Each command raises it, which ends the one before. */
  #turn = 0;
  #changed;

  /**
   * @param {number[]} times of each frame, in seconds
   * @param {() => void} changed
   */
  constructor(times, changed) {
    this.times = times;
    this.#changed = changed;
  }

  get lengthS() {
    return this.times[this.times.length - 1];
  }

  get nowS() {
    return this.times[this.frame];
  }

  /**
   * Forgets every picture at once, and shows the present frame from the new source, if there is one.
   * @param {Source | null} source
   */
  setSource(source) {
    this.#source = source;
    this.#files = new Map();
    this.#setPicture(null);
    return this.go(this.wanted);
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed = speed;
    this.#changed();
  }

  /**
   * Tells whether the frame was shown. It is not if something else was asked for meanwhile.
   * @param {number} frame
   */
  go(frame) {
    this.wanted = frame;
    this.pause();
    return this.#show(frame, this.#turn);
  }

  /** @param {number} seconds */
  seek(seconds) {
    return this.go(this.#frameAt(seconds));
  }

  /** @param {1 | -1} way */
  async skip(way) {
    const wasPlaying = this.playing;
    const next = Math.min(this.frame + 1, this.times.length - 1);
    const target = this.#frameAt(this.nowS + way * SKIP_S);
    if ((await this.go(way > 0 ? Math.max(target, next) : target)) && wasPlaying) await this.play();
  }

  async toggle() {
    if (this.playing) this.pause();
    else if (this.nowS < this.lengthS || (await this.go(0))) await this.play();
  }

  pause() {
    this.#turn++;
    this.playing = false;
    this.#changed();
  }

  async play(untilS = Number.POSITIVE_INFINITY) {
    const [turn, last] = [++this.#turn, this.#frameAt(untilS)];
    /** @param {number} frame */
    const after = (frame) =>
      Math.min(last, Math.max(frame + 1, this.#frameAt(this.times[frame] + this.speed / MOST_FPS)));
    this.playing = true;
    this.#changed();
    for (let dueMs = performance.now(); this.#source && this.frame < last; ) {
      const next = after(this.frame);
      for (let [count, frame] = [0, next]; count < FRAMES_AHEAD; count++, frame = after(frame)) {
        this.#file(frame, this.#source);
      }
      const waitMs = (1000 * Math.min(this.times[next] - this.nowS, LONGEST_WAIT_S)) / this.speed;
      dueMs = Math.max(dueMs + waitMs, performance.now());
      await new Promise((go) => setTimeout(go, dueMs - performance.now()));
      if (!(await this.#show(next, turn))) return;
    }
    this.pause();
  }

  /**
   * The last frame that is not after the time.
   * @param {number} seconds
   */
  #frameAt(seconds) {
    const frame = this.times.findLastIndex((each) => each <= seconds + 1e-6);
    return Math.max(0, frame);
  }

  /**
   * @param {number} frame
   * @param {Source} source
   */
  #file(frame, source) {
    const files = this.#files;
    const file = files.get(frame) ?? source.fetch(frame);
    files.set(frame, file);
    file.catch(() => files.delete(frame));
    const [oldest] = files.keys();
    if (files.size > FRAMES_KEPT) files.delete(oldest);
    return file;
  }

  /** @param {ImageBitmap | null} picture */
  #setPicture(picture) {
    this.picture?.close();
    this.picture = picture;
  }

  /**
   * @param {number} frame
   * @param {number} turn
   */
  async #show(frame, turn) {
    const source = this.#source;
    if (!source || turn !== this.#turn) return false;
    let [picture, error] = [/** @type {ImageBitmap | null} */ (null), ""];
    try {
      picture = await source.decode(await this.#file(frame, source));
    } catch (failure) {
      error = /** @type {Error} */ (failure).message;
    }
    if (turn !== this.#turn) {
      picture?.close();
      return false;
    }
    this.#setPicture(picture);
    this.error = error;
    if (!picture) {
      this.pause();
      return false;
    }
    if (this.playing || frame === this.frame + 1)
      this.watched = united([...this.watched, [this.nowS, this.times[frame]]]);
    [this.frame, this.wanted] = [frame, frame];
    this.#changed();
    return true;
  }
}
