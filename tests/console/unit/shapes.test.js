import assert from "node:assert/strict";
import { test } from "node:test";
import { dragged, pointAt, pressed, turned } from "../../../service/headcount/console/logic/outline.js";
import { describeShape, shapesOf, storedSingle } from "../../../service/headcount/console/logic/shapes.js";
import { seeded } from "./random.js";

const size = { width: 600, height: 400 };
const [A, B, C, D] = [pointAt(0.2, 0.2), pointAt(0.8, 0.2), pointAt(0.8, 0.8), pointAt(0.2, 0.8)];
const LINE = { least: 2, most: 16, size };
const ZONE = { least: 3, most: 100, size };

test("a press near a point holds it, and one elsewhere draws a whole line anew", () => {
  assert.deepEqual(pressed([A, B], [0.81, 0.2], LINE), { points: [A, B], held: 1 });
  assert.deepEqual(pressed([A, B], D, LINE), { points: [D], held: 0 });
  assert.deepEqual(pressed([D], C, LINE), { points: [D, C], held: 1 });
});

test("a line gains bends while it is drawn, and afterwards where it is pressed", () => {
  assert.deepEqual(pressed([A, B], C, { ...LINE, isOpen: true }).points, [A, B, C]);
  assert.deepEqual(pressed([A, B, C], [0.81, 0.5], LINE), { points: [A, B, [0.81, 0.5], C], held: 2 });
  assert.deepEqual(pressed([A, B, C], [0.81, 0.5], { ...LINE, most: 3 }), { points: [A, B, C], held: -1 });
  assert.deepEqual(pressed([A, B, C], [0.5, 0.5], LINE).points, [[0.5, 0.5]]);
});

test("a drag makes the second point, but a tremble does not", () => {
  assert.deepEqual(dragged({ points: [A], held: 0 }, [0.205, 0.2], LINE).points, [A]);
  assert.deepEqual(dragged({ points: [A], held: 0 }, C, LINE), { points: [A, C], held: 1 });
});

test("a corner goes last while an outline is drawn, and into the nearest side afterwards", () => {
  const top = [0.5, 0.1];
  assert.deepEqual(pressed([A, B, C, D], top, { ...ZONE, isOpen: true }).points, [A, B, C, D, top]);
  assert.deepEqual(pressed([A, B, C, D], top, ZONE).points, [A, top, B, C, D]);
  assert.deepEqual(pressed([A, B, C, D], top, { ...ZONE, most: 4 }), { points: [A, B, C, D], held: -1 });
});

test("turning goes clockwise, and turning back restores any point", () => {
  assert.deepEqual(turned([A, B], 90), [B, C]);
  const random = seeded(2);
  for (let n = 0; n < 200; n++) {
    const [points, degrees] = [[pointAt(random(), random())], 90 * (n % 4)];
    assert.deepEqual(turned(turned(points, degrees), -degrees), points);
  }
});

test("a floor and a crop are stored as they were loaded", () => {
  const floor = { points: [A, B, C, D], camera_height_m: null, distances_m: [6, 8, 6, 8, 10] };
  const camera = { lines: [], zones: [], masks: [], floor, crop: [0.1, 0.2, 0.3, 0.4] };
  for (const shape of shapesOf(camera)) assert.deepEqual(storedSingle(shape.kind, shape), camera[shape.kind]);
  assert.deepEqual(storedSingle("crop", { points: [B, D] }), [0.2, 0.2, 0.8, 0.8]);
});

test("a zone's figures are a dash without a result, and a density of 0 is shown", () => {
  const [zone, figures] = [
    { kind: "zones", id: "a" },
    { count: 0, density: 0, in: 2, out: 2, dwell_s: 0 },
  ];
  assert.equal(describeShape(zone, null), "–");
  assert.equal(describeShape(zone, { zones: { a: figures } }), "0 inside · 0 people a m² · 2 in, 2 out");
});
