// The one way to save: changes that undo nobody else's, and new things that are made only once.

import { InputError, RequestError, statusOf } from "../logic/errors.js";
import { newId } from "../logic/items.js";
import { withoutNulls } from "../logic/lists.js";
import { withNames } from "../logic/words.js";
import { getUnless, parsed, request, send } from "./http.js";

/** @import { Value, Values } from "../types.js" */

const TRIES = 4;

/**
 * Changes what is stored at a path. `bodyFor` is asked again if someone else's change comes in between.
 * @param {string} path
 * @param {(stored: Value) => Values} bodyFor
 * @param {"PATCH" | "PUT"} method
 * @returns {Promise<Value>}
 */
export async function change(path, bodyFor, method = "PATCH") {
  for (let tries = 1; ; tries++) {
    const { headers, blob } = await request(path);
    const version = headers.get("ETag");
    const stored = await parsed(blob);
    const body = bodyFor(stored);
    try {
      return await send(method, path, body, version ? { "If-Match": version } : {});
    } catch (error) {
      for (const objection of error instanceof RequestError ? error.objections : []) {
        objection.msg = withNames(objection.msg, { ...stored, ...body });
      }
      if (statusOf(error) !== 412 || tries === TRIES) throw error;
    }
  }
}

/**
 * Gives a function that adds one camera or area, however often it is called, and gives its id.
 * If a reply is lost, the next call uses the same id, and changes what the first one made.
 * @param {"cameras" | "areas"} collection
 */
export function creator(collection) {
  /** The id of a try that may have gone through. @type {string | null} */
  let unsure = null;
  /** @param {string} id */
  const exists = async (id) => Boolean(await getUnless(`${collection}/${encodeURIComponent(id)}`, [404]));

  return async (/** @type {Values} */ { id: typed, ...settings }) => {
    if (unsure && (await exists(unsure))) {
      if (typed && typed !== unsure) {
        throw new InputError({ id: `It has been added already, with the id ${unsure}. Empty this field to go on.` });
      }
      await send("PATCH", `${collection}/${unsure}`, settings);
      return unsure;
    }
    if (typed && (await exists(typed))) throw new InputError({ id: "This id is in use. Choose another." });
    /** @type {string} */
    const id = typed ?? unsure ?? newId(settings.name, collection.slice(0, -1));
    await send("POST", collection, withoutNulls({ id, ...settings })).catch((error) => {
      if (!(error instanceof RequestError && error.isRefusal)) unsure = id;
      throw error;
    });
    return id;
  };
}
