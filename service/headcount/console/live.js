// Fetches a camera's newest picture together with the result of that very frame.

import { call, request } from "./api.js";

const TRAIL_S = 3;

export async function snapshot(id, side, options) {
  const { headers, blob } = await request(`cameras/${id}/snapshot.jpg?max_side=${side}`, options);
  return { number: Number(headers.get("X-Headcount-Frame")), picture: await createImageBitmap(blob) };
}

export class Live {
  #results = [];
  #next = null;

  constructor(id) {
    this.id = id;
  }

  /** Gives {picture, result, earlier}. Without a `side` in pixels, it asks for no picture. */
  async frame(side, options) {
    const path = `cameras/${this.id}`;
    const { picture, number } = side ? await snapshot(this.id, side, options) : { number: (await call(`${path}/heads`, options)).frame };
    // The numbers start anew if the service has lost its data.
    if (!this.#results.some((each) => each.frame <= number)) [this.#results, this.#next] = [[], null];
    // After a pause, only what a trail needs is fetched.
    const after = Math.max(this.#next ?? -1, number - 20);
    const { items, next } = await call(`${path}/frames?after=${after}`, options);
    this.#next = next;
    this.#results = [...this.#results, ...items].slice(-200);
    const result = this.#results.find((each) => each.frame === number);
    if (!result) throw new Error("Waiting for a picture…");
    const earlier = this.#results.filter((each) => each.frame <= number && result.pts - each.pts <= TRAIL_S);
    return { picture, result, earlier };
  }
}
