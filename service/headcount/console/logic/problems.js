// The service's objections in a form's words, each at the field that it belongs to.

import { InputError, RequestError } from "./errors.js";
import { sentence } from "./words.js";

/**
 * Each row has a pattern, the wording, and the field where the service names none or another.
 * @type {[RegExp, string, string?][]}
 */
const WORDINGS = [
  [/greater than or equal to ([\d.]+)/, "Enter $1 or more."],
  [/less than or equal to ([\d.]+)/, "Enter $1 or less."],
  [/greater than ([\d.]+)/, "Enter more than $1."],
  [/less than ([\d.]+)/, "Enter less than $1."],
  [/valid integer/, "Enter a whole number."],
  [/^Field required/, "Fill this in."],
  [/at most (\d+) characters/, "Use $1 characters at most."],
  [/at most (\d+) items/, "There is room for only $1 of these."],
  [
    /match pattern '\^\[A-Za-z0-9\]/,
    "Use only Latin letters, digits, “_”, “.” and “-”, and start with a letter or digit.",
  ],
  [
    /must start with one of/,
    "Start the address with rtsp://, rtmp://, http:// or their secure forms, such as rtsp://192.168.1.20/stream.",
  ],
  [
    /no valid host and port/,
    "The address has no valid host and port. If it holds a password, put that in the Password field.",
  ],
  [/allowed_hosts/, "This service may not connect to that host. Whoever runs it can add the host to the allowed ones."],
  [
    /where its password ends/,
    "It is not clear where the password ends. Take the login out of the address, and put it into User and Password.",
  ],
  [/stored one goes to another host/, "Type the password again for this address, or press “Use the stored login”."],
  [/holds \*\*\*/, "The stars stand for a hidden part of the address. Type that part again."],
  [/must fit (\d+) characters/, "The user and the password together are too long for RTSP.", "password"],
  [/must be a width and a height/, "Enter a width and a height, such as 16:9."],
  [/group needs reid/, "A group needs “Tell people apart by their looks”."],
  [/must not be more than `above`/, "Enter a level that is not over the one at which it fires."],
  [/must not be less than `below`/, "Enter a level that is not under the one at which it fires."],
  [/give either `above` or `below`/, "Fill in either this or “Or under”. For both, make two alerts."],
  [/`for_s` is as long as/, "This is as long as the alert's hours, so it could never fire.", "for_s"],
  [/must be two times/, "Give both times, or neither."],
  [/must not end when it begins/, "Give two different times, or none for the whole day."],
  [/at least 1 item/, "Choose at least one."],
  [/zone of the alert/, "Choose a zone. The whole picture has only a count of people.", "zone"],
  [/needs `floor`/, "People a square metre need a measured floor. Press “Measure floor” first.", "measure"],
  [/needs `opening_hours`/, "An alert that holds while the area is open or closed needs its opening hours.", "when"],
  [/which needs zones/, "This measure needs an area with zones.", "measure"],
  [/needs zones or doors/, "Choose at least one door, zone or whole picture.", "parts"],
  [/line must not cross/, "The line must not cross or touch itself. Drag its points until it does not."],
  [/^the points must differ/, "Move the line's points apart."],
  [/is needed for flow/, "Choose one."],
  [/must not cross or touch itself/, "The outline must not cross or touch itself. Drag its corners until it does not."],
  [/two points must differ/, "Move the line's ends apart."],
  [/around a convex shape/, "Put the four points in order around a patch of floor, with no dent in its outline."],
  [/left < right/, "Move the two corners apart."],
  [/no rectangle/, "These sides make no rectangle, so give this distance too.", "d4"],
  [/no convex shape has/, "No patch of floor has these distances. Measure them again.", "d0"],
];

/**
 * The problems that an error stands for, by field. Those at none of `fields` are under "".
 * @param {unknown} error
 * @param {string[]} fields
 */
export function problemsOf(error, fields) {
  /** @type {Record<string, string>} */
  const problems = {};
  for (const [places, text] of placed(error)) {
    const field = fields.find((name) => name === places.findLast((place) => fields.includes(String(place)))) ?? "";
    if (!problems[field]?.includes(text)) problems[field] = problems[field] ? `${problems[field]} ${text}` : text;
  }
  return problems;
}

/**
 * Each problem's text, after the places that it may belong to, of which the last is the most exact.
 * @param {unknown} error
 * @returns {[unknown[], string][]}
 */
function placed(error) {
  if (error instanceof InputError) return Object.entries(error.problems).map(([field, text]) => [[field], text]);
  if (!(error instanceof RequestError && error.objections.length)) {
    return [[[], sentence(error instanceof Error ? error.message : String(error))]];
  }
  return error.objections.map(({ loc, msg }) => {
    // A name is the user's own text, and may hold any of the patterns.
    const known = WORDINGS.find(([pattern]) => pattern.test(msg.replace(/“.*”/, "")));
    if (!known) return [loc, sentence(msg.replace(/^(?=(must|is|has|cannot)\b)/, "this "))];
    const [pattern, wording, field] = known;
    return [[...loc, field], wording.replace("$1", msg.match(pattern)?.[1] ?? "")];
  });
}
