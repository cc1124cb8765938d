// A camera's newest picture, together with the result of that very frame, and its stored pictures.

import { useLayoutEffect, useState } from "preact/hooks";
import { RequestError } from "../logic/errors.js";
import { get, request } from "./http.js";
import { useLoad } from "./load.js";

/** @import { FrameResult } from "../types.js" */
/** @import { Options } from "./http.js" */

const EVERY_MS = 200;
const RESULTS_KEPT = 200;
// After a pause, only what a trail needs is fetched.
const RESULTS_BEHIND = 20;

/**
 * @param {string} id
 * @param {number} sidePx
 * @param {Options} options
 */
export async function snapshot(id, sidePx, options) {
  const { headers, blob } = await request(`cameras/${id}/snapshot.jpg?max_side=${sidePx}`, options);
  return { frame: Number(headers.get("X-Headcount-Frame")), picture: await createImageBitmap(blob) };
}

/**
 * Frees a picture's memory once it is no longer shown.
 * @param {ImageBitmap | null | undefined} picture
 */
export function useClosing(picture) {
  useLayoutEffect(() => () => picture?.close(), [picture]);
}

/**
 * Gives a player the stored pictures at a path, for as long as they may be shown.
 * @param {import("../logic/player.js").Player} player
 * @param {string} path
 * @param {string | null} mode as `usePictureMode` gives it
 */
export function useStoredFrames(player, path, mode) {
  useLayoutEffect(() => {
    if (!mode) return;
    player.setSource({
      fetch: async (frame) => (await request(`${path}/${frame}.jpg`)).blob,
      decode: (file) => createImageBitmap(file),
    });
    return () => void player.setSource(null);
  }, [player, path, mode]);
}

/** The recent results of one camera. */
class Feed {
  /** @type {FrameResult[]} */
  #results = [];
  #next = -1;

  /**
   * The results up to a frame, which comes last.
   * @param {string} id
   * @param {number} frame
   * @param {Options} options
   */
  async upTo(id, frame, options) {
    // The numbers start anew if the service has lost its data.
    if (!this.#results.some((each) => each.frame <= frame)) [this.#results, this.#next] = [[], -1];
    const after = Math.max(this.#next, frame - RESULTS_BEHIND);
    const { items, next } = await get(`cameras/${id}/frames?after=${after}`, options);
    [this.#results, this.#next] = [[...this.#results, ...items].slice(-RESULTS_KEPT), next ?? -1];
    const results = this.#results.filter((each) => each.frame <= frame);
    if (results.at(-1)?.frame !== frame) throw new RequestError(503, "The frame's result has not come yet.");
    return results;
  }
}

/**
 * `results` lead up to `result`, for the trails. A picture stays only as long as newer ones keep coming.
 * @param {string} id
 * @param {string | null} mode as `usePictureMode` gives it. Without one, only figures are asked for.
 * @param {() => number} sidePx
 */
export function useLiveFrame(id, mode, sidePx) {
  const [feed] = useState(() => new Feed());
  const live = useLoad(`${id} ${mode}`, {
    everyMs: EVERY_MS,
    async load(options) {
      const shot = mode ? await snapshot(id, sidePx(), options) : null;
      const frame = shot ? shot.frame : (await get(`cameras/${id}/heads`, options)).frame;
      const results = await feed.upTo(id, frame, options);
      return { picture: shot?.picture, result: results[results.length - 1], results };
    },
  });
  useClosing(live.value?.picture);
  return live;
}
