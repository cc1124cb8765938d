import assert from "node:assert/strict";
import { test } from "node:test";
import { keepingLogin, splitLogin } from "../../../service/headcount/console/logic/address.js";
import { InputError, RequestError } from "../../../service/headcount/console/logic/errors.js";
import { FormState } from "../../../service/headcount/console/logic/form-state.js";
import { newId, withItem } from "../../../service/headcount/console/logic/items.js";
import { problemsOf } from "../../../service/headcount/console/logic/problems.js";
import { seeded } from "./random.js";

function formOver(stored, fields = Object.keys(stored)) {
  const form = Object.assign(new FormState(() => {}), { stored });
  for (const name of fields) form.fields.set(name, String);
  return form;
}

test("a field follows what is stored until it is edited", () => {
  const form = formOver({ name: "Gate", fps: 5 });
  form.set("name", "Mine");
  form.stored = { name: "Gate", fps: 2 };
  assert.deepEqual(form.values, { name: "Mine", fps: 2 });
  assert.deepEqual(form.changesTo(form.stored), { name: "Mine" });
  form.set("name", "Gate");
  assert.equal(form.isEdited, false);
});

test("a clash is told once, also if typing went on after it was loaded", () => {
  const form = formOver({ name: "Gate" });
  form.set("name", "Mi");
  form.stored = { name: "Theirs" };
  form.set("name", "Mine");
  assert.throws(() => form.changesTo(form.stored), /Someone else changed this to “Theirs”/);
  assert.deepEqual(form.changesTo(form.stored), { name: "Mine" });
});

test("one's own save, whose reply was lost, is no clash", () => {
  const form = formOver({ name: "Gate" });
  form.set("name", "First");
  form.changesTo({ name: "Gate" });
  form.set("name", "Second");
  assert.deepEqual(form.changesTo({ name: "First" }), { name: "Second" });
});

test("one action runs at a time, and its problem stays until the field is edited", async () => {
  const form = formOver({ name: null });
  const first = form.run(() => Promise.reject(new InputError({ name: "Fill this in." })));
  await form.run(() => assert.fail());
  await first;
  assert.deepEqual([form.problems, form.failures, form.busy], [{ name: "Fill this in." }, 1, false]);
  form.set("name", "Gate");
  assert.deepEqual(form.problems, {});
});

test("a new item is added once, and an edited one keeps what the form does not show", () => {
  const form = formOver({}, ["name", "above"]);
  const item = { noun: "alert", ending: "abc123" };
  form.set("name", "Full");
  form.set("above", 3);
  const once = withItem([], form, item);
  form.set("name", "Busy");
  form.set("above", null);
  assert.deepEqual(withItem(once, form, item), [{ id: "full-abc123", name: "Busy" }]);
  const stored = { id: "a", zone: "till" };
  assert.deepEqual(withItem([stored], form, { ...item, id: "a" }), [{ ...stored, name: "Busy" }]);
  assert.throws(() => withItem([], form, { ...item, id: "a" }), /Someone else deleted this alert/);
});

test("an id is valid whatever the name", () => {
  assert.equal(newId("Café  Nord!", "camera", "x"), "cafe-nord-x");
  for (const name of ["入口", "", null, "-", "é".repeat(200)]) {
    assert.match(newId(name, "camera"), /^[a-z0-9][a-z0-9-]{0,63}$/);
  }
});

test("an objection goes to its most exact field, or else to the form", () => {
  const error = new RequestError(422, [
    { loc: ["body", "alerts", 0, "above"], msg: "Input should be less than 5" },
    { loc: ["body", "alerts"], msg: "the zone of the alert a must be one of the camera's" },
    { loc: ["body", "lines", 0], msg: "the line “less than 3” cannot be seen" },
  ]);
  assert.deepEqual(problemsOf(error, ["above", "zone"]), {
    above: "Enter less than 5.",
    zone: "Choose a zone. The whole picture has only a count of people.",
    "": "The line “less than 3” cannot be seen.",
  });
  assert.deepEqual(problemsOf(new RequestError(0), []), { "": "The service does not answer." });
});

test("a password comes out of an address whole, as typed or percent-encoded", () => {
  const random = seeded(1);
  for (let n = 0; n < 300; n++) {
    const password = Array.from({ length: 6 }, () => "a1@#:.$ é"[Math.floor(9 * random())]).join("");
    for (const written of [password, encodeURIComponent(password)]) {
      const wanted = { url: "rtsp://cam:554/a?b=1", username: "admin", password };
      assert.deepEqual(splitLogin(`rtsp://admin:${written}@cam:554/a?b=1`), wanted, written);
    }
  }
  assert.equal(splitLogin("rtsp://admin:p@ss%41@cam/a").password, "p@ss%41");
});

test("an address with no login, a hidden one or an unclear one is left alone", () => {
  for (const rest of ["cam/a", "***@cam/a", "cam:80/a?mail=me@home", "admin:p@ss/word@cam/a", "admin:pw@"]) {
    assert.equal(splitLogin(`rtsp://${rest}`), null, rest);
  }
  assert.equal(keepingLogin("rtsp://cam/a"), "rtsp://***@cam/a");
  assert.equal(keepingLogin("rtsp://me:1/2@cam/a"), "rtsp://me:1/2@cam/a");
});
