// Fetches a camera's newest picture together with the result of that very frame.

import { call, request } from "./api.js";

const TRAIL_S = 3;

export class Live {
  #results = [];
  #next = null;

  constructor(id) {
    this.path = `cameras/${id}`;
  }

  /** Gives {picture, result, earlier}. Without a `side` in pixels, it asks for no picture. */
  async frame(side) {
    let [picture, number] = [null, null];
    if (side) {
      const reply = await request(`${this.path}/snapshot.jpg?max_side=${side}`);
      number = Number(reply.headers.get("X-Headcount-Frame"));
      picture = await createImageBitmap(await reply.blob());
    } else {
      number = (await call(`${this.path}/heads`)).frame;
    }
    // After a pause, only what a trail needs is fetched.
    const after = Math.max(this.#next ?? -1, number - 20);
    const { items, next } = await call(`${this.path}/frames?after=${after}`);
    this.#next = next;
    this.#results = [...this.#results, ...items].slice(-200);
    const result = this.#results.find((each) => each.frame === number);
    if (!result) throw new Error("Waiting for a picture…");
    const earlier = this.#results.filter((each) => each.frame <= number && result.pts - each.pts <= TRAIL_S);
    return { picture, result, earlier };
  }
}
