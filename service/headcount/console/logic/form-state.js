// The state of a form: the user's edits on top of what is stored, and how its last action went.

import { InputError } from "./errors.js";
import { same, withoutNulls } from "./lists.js";
import { problemsOf } from "./problems.js";
import { quoted } from "./words.js";

/** @import { Value, Values } from "../types.js" */

export class FormState {
  /** What the service holds now. A field that was not edited shows it. @type {Values} */
  stored = {};
  /** The fields on show, each with a way to put its value in words. @type {Map<string, ((value: Value) => string) | null>} */
  fields = new Map();
  /** By field, and under "" for the whole form. @type {Record<string, string>} */
  problems = {};
  /** A word of progress or success. */
  outcome = "";
  busy = false;
  /** How many actions have failed. */
  failures = 0;
  /** `base` is what was stored when the edit began. @type {Map<string, { value: Value, base: Value }>} */
  #edits = new Map();
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
  }

  /** @param {string} name */
  get(name) {
    const edit = this.#edits.get(name);
    return edit ? edit.value : (this.stored[name] ?? null);
  }

  /**
   * @param {string} name
   * @param {Value} value
   */
  set(name, value) {
    const base = this.#edits.has(name) ? this.#edits.get(name)?.base : this.stored[name];
    if (same(value, this.stored[name])) this.#edits.delete(name);
    else this.#edits.set(name, { value, base });
    delete this.problems[name];
    this.tell("");
  }

  /** @returns {Values} */
  get values() {
    return Object.fromEntries([...this.fields.keys()].map((name) => [name, this.get(name)]));
  }

  /** The values of the fields that are not empty. */
  get given() {
    return withoutNulls(this.values);
  }

  /** @returns {Values} */
  get edits() {
    return Object.fromEntries([...this.#edits].map(([name, { value }]) => [name, value]));
  }

  get isEdited() {
    return [...this.#edits].some(([name, { value }]) => !same(value, this.stored[name]));
  }

  reset() {
    this.#edits.clear();
    this.#changed();
  }

  /** @param {string} outcome */
  tell(outcome) {
    this.outcome = outcome;
    this.#changed();
  }

  /**
   * The edits, to be saved over `stored`. If someone else changed one of those fields too, it throws, but only once.
   * @param {Values} stored
   */
  changesTo(stored) {
    /** @type {Record<string, string>} */
    const clashes = {};
    for (const [name, edit] of this.#edits) {
      const theirs = stored[name] ?? null;
      if (same(theirs, edit.base) || same(theirs, edit.value) || this.#wasSent(name, theirs)) continue;
      edit.base = theirs;
      const word = this.fields.get(name);
      const what = theirs === null ? "emptied this" : `changed this${word ? ` to ${quoted(word(theirs))}` : ""}`;
      clashes[name] =
        `Someone else ${what} while you were editing. Nothing was saved. Save again to put yours in its place.`;
    }
    if (Object.keys(clashes).length) throw new InputError(clashes);
    this.#sent = this.edits;
    return this.edits;
  }

  /** The last edits that went out. If the reply was lost, they are stored, and are nobody else's. @type {Values} */
  #sent = {};

  /** @type {(name: string, value: Value) => boolean} */
  #wasSent = (name, value) => name in this.#sent && same(this.#sent[name], value);

  /**
   * Runs one action at a time. A text that it gives is the outcome, and what it throws is shown at the fields.
   * @param {() => unknown} action
   */
  async run(action) {
    if (this.busy) return;
    [this.busy, this.problems] = [true, {}];
    this.tell("");
    let outcome;
    try {
      outcome = await action();
    } catch (error) {
      this.problems = problemsOf(error, [...this.fields.keys()]);
      this.failures++;
    }
    this.busy = false;
    this.tell(typeof outcome === "string" ? outcome : "");
  }
}
