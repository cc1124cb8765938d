// The form for a camera's own settings.

import { PRIVACY, TRANSPORTS } from "./add.js";
import { request } from "./api.js";
import { attempt, button, choice, field, form, h, number } from "./dom.js";

const COUNTERS = [["points", "Heads"], ["density", "Density"], ["auto", "Density in a crush"]];

export function settingsPanel(camera, save) {
  if (camera.read_only) return h("p.quiet", "This camera is set in the config file, so it cannot be changed here.");
  const problem = h("p.problem");
  async function remove() {
    if (!confirm("Delete this camera, with its zones, lines and totals?")) return;
    await request(`cameras/${camera.id}`, "DELETE");
    location.hash = "#/";
  }
  const parts = [
    field("Camera name", "name", { value: camera.name ?? "", maxLength: 200 }),
    field("Address", "url", { value: camera.url, required: true }),
    h(
      ".fields",
      field("User", "username", { value: camera.username ?? "" }),
      field("Password", "password", { type: "password", placeholder: "unchanged", autocomplete: "new-password" }),
      choice("Transport", "transport", TRANSPORTS, camera.transport),
      choice("Pictures", "privacy", PRIVACY, camera.privacy),
      choice("Count by", "counter", COUNTERS, camera.counter),
      number("Frames a second", "fps", { value: camera.fps }),
      number("Longest side, px", "max_side", { value: camera.max_side }),
    ),
    h(".row", h("button.primary", "Save settings"), button("Delete camera", () => attempt(problem, remove))),
    problem,
  ];
  return form(parts, ({ password, ...changes }) => save(() => (password ? { password, ...changes } : changes)));
}
