// Forms that know what was typed into them, so that they send only that and lose none of it.

import { Refusal } from "./api.js";
import { confirmed } from "./dialog.js";
import { button, fill, h } from "./dom.js";
import { problemAt, problemsOf } from "./problems.js";
import { quoted, sentence } from "./words.js";

const same = (one, other) => JSON.stringify(one ?? null) === JSON.stringify(other ?? null);

export class Form {
  // By field: the value that is stored as far as the form knows, and how the field read when it held that.
  #stored = {};
  #clean = {};
  #busy = false;

  /** `submit(form, pressed)` may give a word of success. What it throws is shown at the fields. */
  constructor(parts, submit, values = {}) {
    this.problem = h("p.problem", { role: "alert" });
    this.outcome = h("p.good", { role: "status" });
    this.element = h("form", { noValidate: true, owner: this }, parts, this.problem, this.outcome);
    this.fields = [...this.element.querySelectorAll(".field")].map((each) => each.field).filter(({ name }) => name);
    this.reset(values);
    this.element.oninput = ({ target }) => {
      target.closest(".field")?.field.say("");
      fill(this.outcome);
    };
    this.element.onsubmit = (event) => {
      event.preventDefault();
      this.run(() => this.#valid() && submit(this, event.submitter));
    };
  }

  field(name) {
    return this.fields.find((each) => each.name === name);
  }

  get values() {
    return Object.fromEntries(this.fields.map(({ name, get }) => [name, get()]));
  }

  /** The values of the fields that are not empty. */
  get given() {
    return Object.fromEntries(Object.entries(this.values).filter(([, value]) => value !== null));
  }

  get edited() {
    return this.fields.filter(({ name, get }) => !same(get(), this.#clean[name]));
  }

  reset(values = this.values) {
    for (const field of this.fields) this.#put(field, values);
  }

  /** Takes what is stored now into the fields that were not edited. */
  follow(values) {
    const { edited } = this;
    for (const field of this.fields) {
      if (!edited.includes(field) && !same(values[field.name], this.#stored[field.name])) this.#put(field, values);
    }
  }

  /** Gives what was edited. If someone else changed one of those fields too, it throws, but only once. */
  changesTo(stored) {
    const { edited } = this;
    const clashes = edited.filter(({ name, get }) => !same(stored[name], this.#stored[name]) && !same(stored[name], get()));
    const problems = clashes.map(({ name, word }) => {
      const value = (this.#stored[name] = this.#clean[name] = stored[name] ?? null);
      const what = value === null ? "emptied this" : `changed this${word ? ` to ${quoted(word(value))}` : ""}`;
      return { loc: [name], msg: `Someone else ${what} while you were editing. Nothing was saved. Save again to put yours in its place.` };
    });
    if (problems.length) throw new Refusal(412, problems);
    return Object.fromEntries(edited.map(({ name, get }) => [name, get()]));
  }

  /** Runs one action at a time. Nothing can be typed meanwhile, as the reply would overwrite it. */
  async run(action) {
    if (this.#busy) return;
    for (const { say } of this.fields) say("");
    fill(this.problem);
    fill(this.outcome);
    const inputs = this.element.querySelectorAll("input");
    try {
      const running = action();
      this.#busy = this.element.ariaBusy = true;
      for (const input of inputs) input.readOnly = true;
      fill(this.outcome, await running);
    } catch (error) {
      fill(this.outcome);
      this.#show(problemsOf(error, this.fields.map(({ name }) => name)));
    }
    for (const input of inputs) input.readOnly = false;
    this.#busy = this.element.ariaBusy = false;
  }

  #put({ name, get, set }, values) {
    set((this.#stored[name] = values[name]));
    this.#clean[name] = get();
  }

  #valid() {
    const invalid = this.fields.filter(({ control }) => control.validationMessage);
    this.#show(invalid.map(({ name, control }) => [name, control.validationMessage]));
    return !invalid.length;
  }

  #show(problems) {
    for (const [name, text] of problems.toReversed()) {
      const field = this.field(name);
      if (!field) {
        fill(this.problem, text);
        continue;
      }
      field.say(text);
      field.control.closest("details")?.toggleAttribute("open", true);
      field.control.focus();
    }
  }
}

export const unsaved = (root) => [...root.querySelectorAll("form")].some(({ owner }) => owner?.edited.length);

export const mayDiscard = async (root) =>
  !unsaved(root) || confirmed("Discard your changes?", ["What you typed or drew here has not been saved."], "Discard");

/** A place for one form at a time. It asks before it gives up one with changes for another. */
export class Slot {
  element = h("div", { hidden: true });

  constructor(closed = () => {}) {
    this.closed = closed;
  }

  async open(make) {
    if (!(await mayDiscard(this.element))) return;
    this.close();
    fill(this.element, make().element).hidden = false;
    this.element.scrollIntoView({ block: "nearest" });
  }

  close() {
    fill(this.element).hidden = true;
    this.closed();
  }

  buttons(action, ...more) {
    return h(".row", h("button.primary", action), button("Cancel", () => this.close()), more);
  }
}

/** Runs an action outside any form, and shows its failure in `problem`. */
export async function attempt(problem, action) {
  fill(problem);
  await action().catch((error) => fill(problem, sentence(error.message)));
}

/** Gives a stored list with the form's item in it: a new one, or the one with this `id` as edited. */
export function withItem(items, id, form, kind) {
  if (!id) return [...items, { id: newId(form.values.name, kind), ...form.given }];
  if (!items.some((each) => each.id === id)) throw problemAt(null, `Someone else deleted this ${kind} while you were editing it.`);
  const filled = (item) => Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null));
  return items.map((each) => (each.id === id ? filled({ ...each, ...form.changesTo(each) }) : each));
}

/** History outlives what it was counted for, and is found by id. So an id ends in a random part. */
export function newId(name, fallback) {
  const plain = (name ?? "").normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  const stem = plain.match(/[a-z0-9]+/g)?.join("-").slice(0, 56) ?? fallback;
  const ending = Array.from(crypto.getRandomValues(new Uint32Array(6)), (each) => (each % 36).toString(36));
  return `${stem}-${ending.join("")}`;
}
