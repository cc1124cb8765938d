import assert from "node:assert/strict";
import { test } from "node:test";
import { describeEvent, describeRule } from "../../../service/headcount/console/logic/alerts.js";
import {
  areasAffected,
  explainCount,
  warningsOf,
  withoutGone,
} from "../../../service/headcount/console/logic/areas.js";
import { clock, duration, sentence, withNames } from "../../../service/headcount/console/logic/words.js";

test("lengths of time are rounded as a reader would", () => {
  assert.deepEqual([89.4, 90, 300, 5400, 7200].map(duration), [
    "89\u00a0s",
    "1 min 30 s",
    "5 min",
    "1 h 30 min",
    "2 h",
  ]);
  assert.deepEqual([clock(59.99), clock(62.3, 1)], ["0:59", "1:02.3"]);
});

test("a message has the form's labels and the user's names", () => {
  assert.equal(
    sentence("trust it by setting `tls_verify` to false"),
    "Trust it by switching off “Check its certificate”.",
  );
  const camera = { lines: [{ id: "a.1", name: "$& Door" }, { id: "b" }] };
  assert.equal(withNames("the line a.1, and the line b.", camera), "the line “$& Door”, and the line b.");
});

test("rules and events are put in words", () => {
  const rule = { measure: "count", above: 0, below: null, zone: "z", for_s: 120 };
  assert.equal(describeRule(rule, [{ id: "z", name: "Till" }]), "Over 0 people in Till for 2 min.");
  assert.equal(
    describeEvent({ ...rule, type: "alert", name: "Busy", value: 1 }),
    "had 1 person (Busy: over 0 people).",
  );
  assert.equal(describeEvent({ type: "loss", text: "it lost its data" }), "It lost its data.");
});

const gate = { id: "gate", name: "Gate", count: null, lines: [{ id: "door" }], zones: [] };
const [door, gone] = ["door", "old"].map((line) => ({ camera: "gate", line }));
const shop = { id: "shop", name: "Shop", doors: [door, gone], zones: [], missing: ["gate"] };

test("an area warns of deleted parts and of blind cameras", () => {
  const texts = warningsOf(shop, [gate]).map(({ text }) => text);
  assert.match(texts.join(" "), /^“Gate: old” has been deleted.* No results come from Gate/);
  assert.deepEqual(withoutGone(shop, [gate]), { zones: [], doors: [door] });
  assert.match(
    areasAffected([shop], (part) => part === door),
    /^The area “Shop” counts with it/,
  );
  assert.equal(
    areasAffected([shop], () => false),
    "",
  );
});

test("a count that is not in less out is explained", () => {
  const area = { ...shop, count: 4, in: 20, out: 20, correction: 4 };
  assert.match(explainCount(area), /^20 in − 20 out \+ 4 = 4 inside/);
  assert.match(explainCount({ ...area, zones: [{}], correction: null }), /not at its doors/);
  assert.equal(explainCount({ ...area, count: 0, correction: 0 }), "");
  assert.equal(explainCount({ ...area, count: null }), "");
});
