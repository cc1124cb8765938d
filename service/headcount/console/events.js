// Recent alerts and changes of status, newest first.

import { call, repeat } from "./api.js";
import { fill, h, status } from "./dom.js";

export function eventsPage(root, signal) {
  const list = h(".card");
  fill(root, h("h1", "Events"), list);
  let newest;
  repeat(signal, 2000, async () => {
    const { items, next } = await call("events?limit=200");
    if (next !== newest) fill(list, items.length ? items.reverse().map(row) : "Nothing has happened yet.");
    newest = next;
  });
}

function row(event) {
  const text = event.text ?? [event.camera, event.error].filter(Boolean).join(": ");
  const time = h("span.quiet", new Date(event.time).toLocaleString());
  return h(".row", time, status(event.state ?? event.status), h("span.grow", text));
}
