// Ids for new things, and edits of the lists that hold a camera's shapes and alerts.

import { InputError } from "./errors.js";
import { withoutNulls } from "./lists.js";

/** @import { Named } from "../types.js" */
/** @import { FormState } from "./form-state.js" */

/** History outlives what it was counted for, and is found by id. So an id ends in a random part. */
export const randomEnding = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(6)), (each) => (each % 36).toString(36)).join("");

/**
 * @param {string | null | undefined} name
 * @param {string} noun stands in for a name with no Latin letter or digit
 */
export function newId(name, noun, ending = randomEnding()) {
  const plain = (name ?? "").normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  const words = plain.match(/[a-z0-9]+/g) ?? [noun];
  return `${words.join("-").slice(0, 56)}-${ending}`;
}

/**
 * A stored list with a form's item in it: the one with this `id` as edited, or else a new one.
 * A form keeps its `ending`, so a second try finds the item of a first one whose reply was lost.
 * @param {Named[]} items
 * @param {FormState} form
 * @param {{ id?: string, noun: string, ending: string }} item
 */
export function withItem(items, form, { id, noun, ending }) {
  const stored = items.find((each) => (id ? each.id === id : each.id.endsWith(`-${ending}`)));
  if (id && !stored) throw new InputError({ "": `Someone else deleted this ${noun} while you were editing it.` });
  if (!stored) return [...items, { ...form.given, id: newId(form.get("name"), noun, ending) }];
  const edited = id ? withoutNulls({ ...stored, ...form.changesTo(stored) }) : { ...form.given, id: stored.id };
  return items.map((each) => (each === stored ? edited : each));
}
