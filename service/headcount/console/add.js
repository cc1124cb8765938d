// Adds a camera, and tries its connection on request.

import { access, call } from "./api.js";
import { connectionFields, mountingFields, privacyField, transportFields } from "./camera-fields.js";
import { fill, h, notice } from "./dom.js";
import { idField, nameField } from "./fields.js";
import { Form, newId } from "./form.js";
import { problemAt } from "./problems.js";

export function addPage(root) {
  if (!access.write) return fill(root, notice("warn", "This token may only read, so it cannot add a camera."));
  const parts = [
    h("h1", "Add camera"),
    nameField("Name", { placeholder: "Front door" }),
    connectionFields({ stored: false }),
    privacyField(),
    h("details", h("summary", "More settings"), h(".stack", h(".fields", mountingFields()), transportFields(), idField())),
    h(".row", h("button.primary", "Add"), h("button", { value: "test" }, "Test connection")),
  ];
  fill(root, h(".card.narrow", new Form(parts, (form, pressed) => (pressed?.value === "test" ? test(form) : add(form))).element));
}

async function test(form) {
  fill(form.outcome, "Connecting…");
  const { error, width, height } = await call("probe", { method: "POST", body: form.given });
  if (error) throw problemAt(/\b40[13]\b/.test(error) ? "password" : "url", error);
  return `Connected: ${width}×${height}.`;
}

async function add(form) {
  if (!form.values.name) throw problemAt("name", "Give the camera a name.");
  await create("cameras", form, { id: newId(form.values.name, "camera"), ...form.given });
}

/** Stores a new camera or area, and goes to its page. */
export async function create(kind, form, body) {
  await call(kind, { method: "POST", body }).catch((error) => {
    throw error.status === 409 && error.message.startsWith("id") ? problemAt("id", "This id is in use. Choose another.") : error;
  });
  form.reset();
  location.hash = `#/${kind}/${body.id}`;
}
