// What alerts measure, and how their rules and values are put in words.

import { duration, people, titleIn } from "./words.js";

/** `key` is the figure's name in a zone's result and in an area. */
export const MEASURES = {
  count: { label: "People", key: "count", worded: (value) => `${value} ${people(value)}` },
  density: { label: "People a m²", key: "density", worded: (value) => `${value} people a m²` },
  dwell: { label: "Longest stay, s", key: "dwell_s", worded: (value) => `a stay of ${duration(value)}` },
  wait: { label: "Expected wait, s", key: "wait_s", worded: (value) => `a wait of ${duration(value)}` },
};

/** Takes a rule, or the event of one. */
export const limitOf = ({ measure, above, below }) => `${below ? "under" : "over"} ${MEASURES[measure].worded(below ?? above)}`;

/** Names an alert's camera or area, and its zone. `owner` is undefined if that is not known. */
export function placeOf(event, owner) {
  const name = titleIn(owner && [owner], event.camera ?? event.area);
  return event.zone ? `${name}, ${titleIn(owner?.zones, event.zone)}` : name;
}

export const pageOf = (event) => (event.camera ? `#/cameras/${event.camera}` : `#/areas/${event.area}`);
