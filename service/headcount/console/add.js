// Adds a camera, and tries its connection on request.

import { call } from "./api.js";
import { choice, field, fill, form, h, idFor } from "./dom.js";

export const TRANSPORTS = [["tcp", "TCP"], ["udp", "UDP"]];
export const PRIVACY = [["off", "As they are"], ["blur", "With heads blurred"], ["no_pictures", "None may leave"]];

export function addPage(root) {
  const outcome = h("p.good", { role: "status" });
  const parts = [
    h("h1", "Add camera"),
    field("Name", "name", { required: true, maxLength: 200, placeholder: "North gate" }),
    field("Address", "url", { required: true, placeholder: "rtsp://camera.example:554/stream", inputMode: "url" }),
    h(".fields", field("User", "username"), field("Password", "password", { type: "password", autocomplete: "new-password" })),
    h(".fields", choice("Transport", "transport", TRANSPORTS), choice("Pictures", "privacy", PRIVACY)),
    h(".row", h("button.primary", "Add"), h("button", { value: "test" }, "Test connection")),
    outcome,
  ];

  async function submit(camera, pressed) {
    if (pressed.value === "test") {
      outcome.textContent = "Connecting…";
      const { error, width, height } = await call("probe", "POST", camera).finally(() => fill(outcome));
      if (error) throw new Error(error);
      outcome.textContent = `Connected: ${width}×${height}.`;
    } else {
      const id = idFor(camera.name, "camera", (await call("cameras")).items);
      await call("cameras", "POST", { id, ...camera });
      location.hash = `#/cameras/${id}`;
    }
  }
  fill(root, h(".card.narrow", form(parts, submit)));
}
