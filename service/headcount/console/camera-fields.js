// The fields of a camera's settings, which adding and changing one share.

import { h } from "./dom.js";
import { choice, number, text, toggle } from "./fields.js";

const TRANSPORTS = [["tcp", "TCP"], ["udp", "UDP"]];
const PRIVACY = [["off", "As they are"], ["blur", "With people blurred"], ["no_pictures", "Never shown"]];
const TURNS = [[0, "Not at all"], [90, "90° clockwise"], [180, "180°"], [270, "90° anticlockwise"]];
const COUNTERS = [["points", "Heads"], ["density", "Density"], ["auto", "Density in a crush"]];

export function connectionFields({ stored }) {
  const url = text("Address", "url", { required: true, placeholder: "rtsp://192.168.1.20:554/stream", inputMode: "url", spellcheck: false });
  const user = text("User", "username", { maxLength: 200, autocapitalize: "none" });
  const password = text("Password", "password", { type: "password", maxLength: 200, autocomplete: "new-password", placeholder: stored ? "unchanged" : "" });
  url.onchange = () => moveLogin(url.field, user.field, password.field);
  return [url, h(".fields", user, password)];
}

/** Takes a pasted login out of the address, where it would be on show, and would not replace a stored one. */
function moveLogin(url, user, password) {
  const [, scheme, name, secret, rest] = url.get()?.trim().match(/^(\w+:\/\/)([^/?#:]*)(?::([^/?#]*))?@([^@/?#]*(?:[/?#].*)?)$/) ?? [];
  if (!scheme || secret === "***") return;
  let login;
  try {
    login = [name, secret ?? ""].map(decodeURIComponent);
  } catch {
    login = [name, secret];
  }
  url.set(scheme + rest);
  user.set(login[0]);
  if (secret) password.set(login[1]);
}

export const privacyField = () => choice("Pictures", "privacy", PRIVACY, { hint: "This holds for everyone who looks at this camera." });

export const transportFields = () => [
  choice("Transport", "transport", TRANSPORTS, { hint: "TCP loses no packets. Take UDP only if the camera needs it." }),
  toggle("Check its certificate", "tls_verify", { hint: "For addresses that start with rtsps, rtmps or https." }),
];

export const mountingFields = () => [
  choice("Turn the picture", "rotate", TURNS, { hint: "For a camera that hangs sideways or upside down. Set it before you draw." }),
  text("Aspect ratio", "aspect", { placeholder: "as sent", hint: "Such as 16:9, if people look squeezed." }),
];

export const samplingFields = () => [
  number("Frames a second", "fps", { max: 60, placeholder: "5", hint: "Fewer cost less, but quick walkers may be missed." }),
  number("Longest side, px", "max_side", { min: 64, max: 4096, step: 1, placeholder: "1280", hint: "Raise it to find smaller heads, or lower it for speed." }),
  number("Frozen after, s", "frozen_after_s", { placeholder: "20", hint: "A picture that stays the same this long is a fault. 0 is never." }),
];

export const countingFields = () => [
  h(
    ".fields",
    choice("Count by", "counter", COUNTERS, { hint: "Density is for crowds so thick that heads hide each other." }),
    number("Threshold", "threshold", { placeholder: "automatic", hint: "From 0.05 to under 1. A lower one finds more heads, and more false ones." }),
  ),
  toggle("Economy", "economy", { hint: "It analyses only what has changed, and scales large heads down. Switch it off to analyse every pixel of every frame." }),
  toggle("Follow heads that were missed", "carry"),
  toggle("Tell people apart by their looks", "reid"),
  text("Group", "group", { maxLength: 64, hint: "Cameras of one group recognise the same people." }),
];
