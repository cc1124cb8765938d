// A tally that saves itself after each change, and that keeps what another window added to it.

import { mergedMarks } from "../logic/audit.js";
import { same } from "../logic/lists.js";
import { change } from "./save.js";

/** @import { Mark, Tally } from "../types.js" */

const RETRY_MS = 2000;

export class TallyDraft {
  /** Why the last save failed. It is tried again by itself. */
  error = "";
  /** Whether another window's changes have been taken in. */
  merged = false;
  /** What is stored, as far as this window knows. */
  #base;
  /** What was last sent. If the reply was lost, this is what is stored. @type {Mark[] | null} */
  #sent = null;
  #saving = Promise.resolve();
  #ended = false;
  #path;
  #until;
  #changed;

  /**
   * @param {string} path
   * @param {Mark[]} marks
   * @param {() => number | null} until how much has been watched, or null for all
   * @param {() => void} changed
   */
  constructor(path, marks, until, changed) {
    this.marks = marks;
    this.#base = marks;
    this.#path = path;
    this.#until = until;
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
  #over({ crossings, until: theirUntil, finished: wasFinished }, finished) {
    if (!same(crossings, this.#base) && !same(crossings, this.#sent)) {
      [this.marks, this.merged] = [mergedMarks(this.#base, this.marks, crossings), true];
    }
    [this.#base, this.#sent] = [crossings, this.marks];
    const [mine, isBegun] = [this.#until(), wasFinished || crossings.length > 0];
    const until = mine === null || (isBegun && theirUntil === null) ? null : Math.max(mine, theirUntil ?? 0);
    return { crossings: this.marks, until, finished };
  }

  #keep() {
    this.save(false).catch((error) => {
      this.error = error.message;
      this.#changed();
      setTimeout(() => this.#ended || this.#keep(), RETRY_MS);
    });
  }
}
