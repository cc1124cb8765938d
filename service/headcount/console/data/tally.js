// A tally that saves itself after each change, and that keeps what another window added to it.

import { mergedMarks } from "../logic/audit.js";
import { same } from "../logic/lists.js";
import { spansOf, united } from "../logic/spans.js";
import { change } from "./save.js";

/** @import { Mark, Tally } from "../types.js" */
/** @import { Player } from "../logic/player.js" */
/** @import { Span } from "../logic/spans.js" */

const RETRY_MS = 2000;

export class TallyDraft {
  /** Why the last save failed. It is tried again by itself. */
  error = "";
  /** Whether another window's changes have been taken in. */
  merged = false;
  /** The line that is being tallied. @type {string | null} */
  line = null;
  /** What is stored, as far as this window knows. */
  #base;
  /** What was last sent. If the reply was lost, this is what is stored. @type {Mark[] | null} */
  #sent = null;
  #saving = Promise.resolve();
  #ended = false;
  #path;
  #player;
  #changed;

  /**
   * @param {string} path
   * @param {Mark[]} marks
   * @param {Player} player knows what has been watched
   * @param {() => void} changed
   */
  constructor(path, marks, player, changed) {
    this.marks = marks;
    this.#base = marks;
    this.#path = path;
    this.#player = player;
    this.#changed = changed;
  }

  get isUnsaved() {
    return !same(this.marks, this.#base);
  }

  /** @param {(marks: Mark[]) => Mark[]} edited */
  edit(edited) {
    this.marks = edited(this.marks);
    this.#changed();
    this.#keep();
  }

  /** Stops trying again. */
  end() {
    this.#ended = true;
  }

  /**
   * Saves go one after the other, and each sends the tally as it is by then.
   * @param {boolean} finished
   */
  save(finished) {
    const turn = this.#saving.then(async () => {
      if (finished || this.isUnsaved || this.#sent)
        await change(this.#path, (stored) => this.#over(stored, finished), "PUT");
      [this.#base, this.#sent, this.error] = [this.#sent ?? this.#base, null, ""];
      this.#changed();
    });
    this.#saving = turn.catch(() => {});
    return turn;
  }

  /**
   * @param {Tally} stored
   * @param {boolean} finished
   * @returns {Tally}
   */
  #over(stored, finished) {
    const { crossings } = stored;
    if (!same(crossings, this.#base) && !same(crossings, this.#sent)) {
      [this.marks, this.merged] = [mergedMarks(this.#base, this.marks, crossings), true];
    }
    [this.#base, this.#sent] = [crossings, this.marks];
    const marked = this.marks.map(({ time }) => /** @type {Span} */ ([time, time]));
    const watched = united([...spansOf(stored, this.#player.lengthS), ...this.#player.watched, ...marked]);
    // The service scores the lines that have a mark, and all if none has. But only one was on show.
    const lines = this.marks.length || !this.line ? null : [this.line];
    return { crossings: this.marks, until: null, watched, lines, finished };
  }

  #keep() {
    this.save(false).catch((error) => {
      this.error = error.message;
      this.#changed();
      setTimeout(() => this.#ended || this.#keep(), RETRY_MS);
    });
  }
}
