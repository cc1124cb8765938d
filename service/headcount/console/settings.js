// The form for a camera's own settings.

import { request } from "./api.js";
import { areasUsing } from "./area-parts.js";
import { connectionFields, countingFields, mountingFields, privacyField, samplingFields, transportFields } from "./camera-fields.js";
import { confirmed } from "./dialog.js";
import { button, fill, h } from "./dom.js";
import { idNote, nameField } from "./fields.js";
import { Form } from "./form.js";
import { modelField } from "./model-field.js";
import { quoted, title } from "./words.js";

const group = (legend, ...fields) => h("fieldset", h("legend", legend), fields);

export function settingsForm(camera, save) {
  async function remove() {
    const lost = ["Its zones, lines, alerts, totals and stored pictures go with it.", await areasUsing(camera.id)];
    if (!(await confirmed(`Delete the camera ${quoted(title(camera))}?`, lost, "Delete"))) return;
    await removeAndLeave(`cameras/${camera.id}`, "#/");
  }
  const parts = [
    h(
      ".groups",
      group("Connection", nameField("Camera name"), connectionFields({ stored: true }), transportFields()),
      group("Picture", h(".fields", privacyField(), mountingFields(), samplingFields())),
      group("Counting", modelField(), countingFields()),
    ),
    h(".row", h("button.primary", "Save settings"), idNote(camera.id), button("Delete camera", () => form.run(remove), ".danger")),
  ];
  async function submit() {
    // The password is never shown, so it cannot be emptied. It goes when its user does.
    const whole = (changes) => keepingLogin(changes.username === null ? { password: null, ...changes } : changes);
    form.reset((camera = await save((stored) => whole(form.changesTo(stored)))));
    return "Saved.";
  }
  const form = new Form(parts, submit, camera);
  return form;
}

/** A login inside the stored address is never shown, so a new address asks to keep it. */
function keepingLogin(changes) {
  return changes.url ? { ...changes, url: changes.url.replace(/^(\w+:\/\/)(?![^/?#]*@)/, "$1***@") } : changes;
}

/** What was typed about a camera or area that is gone need not be asked about. */
export async function removeAndLeave(path, hash) {
  await request(path, { method: "DELETE" });
  fill(document.querySelector("main"));
  location.hash = hash;
}
