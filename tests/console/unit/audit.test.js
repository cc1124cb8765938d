import assert from "node:assert/strict";
import { test } from "node:test";
import { mergedMarks, trialChanges } from "../../../service/headcount/console/logic/audit.js";
import { comparisonOf, verdictOf } from "../../../service/headcount/console/logic/comparison.js";
import { Player } from "../../../service/headcount/console/logic/player.js";
import { spansOf, united } from "../../../service/headcount/console/logic/spans.js";
import { seeded } from "./random.js";

const marks = (...times) => times.map((time) => ({ time, direction: "in", line: "door" }));

test("two windows' additions and removals both hold, and equal marks stay two", () => {
  assert.deepEqual(mergedMarks(marks(1, 2, 3), marks(2, 3, 5, 5), marks(1, 2, 4)), marks(4, 2, 5, 5));
  assert.deepEqual(mergedMarks([], marks(1), marks(1)), marks(1));
});

test("united spans are in order, and cover exactly the same times", () => {
  const random = seeded(4);
  const covers = (spans, time) => spans.some(([from, to]) => from <= time && time <= to);
  for (let n = 0; n < 50; n++) {
    const spans = Array.from({ length: 8 }, () => 90 * random()).map((from) => [from, from + 10 * random()]);
    const joined = united(spans);
    assert.deepEqual(
      joined.flat(),
      joined.flat().toSorted((one, other) => one - other),
    );
    for (let time = 0; time < 100; time++) assert.equal(covers(joined, time), covers(spans, time));
  }
  assert.ok(united(Array.from({ length: 3000 }, (_, n) => [n / 5, n / 5])).length <= 1000);
});

test("a tally that names no spans covers all up to its end, once it is begun", () => {
  const empty = { crossings: [], until: null, watched: null, finished: false };
  const covered = [{}, { until: 4 }, { finished: true }].map((more) => spansOf({ ...empty, ...more }, 9));
  assert.deepEqual(covered, [[], [[0, 4]], [[0, 9]]]);
});

test("a trial moves only the line that it moved, and not on a turned picture", () => {
  const line = (id, y) => ({
    id,
    anchor: "head",
    points: [
      [0, y],
      [1, y],
    ],
  });
  const recorded = { rotate: 0, lines: [line("a", 0.1), line("b", 0.2)] };
  const camera = { rotate: 0, lines: [{ ...line("a", 0.1), name: "New name" }, line("b", 0.9)] };
  const changes = { fps: 2, lines: [line("a", 0.5), line("b", 0.2)] };
  assert.deepEqual(trialChanges(camera, recorded, changes), {
    fps: 2,
    lines: [{ ...line("a", 0.5), name: "New name" }, line("b", 0.9)],
  });
  assert.throws(() => trialChanges({ ...camera, rotate: 90 }, recorded, changes), /turned/);
  assert.throws(() => trialChanges({ ...camera, lines: [] }, recorded, changes), /no longer has/);
});

test("the verdict names exactly the rows that are better and worse", () => {
  const random = seeded(5);
  const score = () => ({
    mae: Math.floor(3 * random()),
    right: 5,
    false: Math.floor(3 * random()),
    missed: Math.floor(3 * random()),
  });
  for (let n = 0; n < 100; n++) {
    const taught = { old: score(), new: score(), audit: n % 2 ? { old: score(), new: score() } : null };
    const rows = comparisonOf(taught).flatMap((group) => group.rows);
    const { text, kind } = verdictOf(rows);
    const [better, worse] = [/better in (.*?)(, \w+ worse|\.)/, /worse in (.*?)(, and better|\.)/].map(
      (part) => text.match(part)?.[1] ?? "",
    );
    for (const { label, old, now } of rows) {
      assert.equal(better.includes(label.toLowerCase()), Number(now) < Number(old), text);
      assert.equal(worse.includes(label.toLowerCase()), Number(now) > Number(old), text);
    }
    assert.equal(
      kind === "warning",
      rows.some(({ change }) => change > 0),
    );
  }
});

const source = (name) => ({
  fetch: async (frame) => `${name} ${frame}`,
  decode: async (file) => ({ file, close() {} }),
});
const player = () => new Player([0, 1, 2, 3, 4, 5], () => {});

test("a new source takes the picture away at once, and nothing of the old one comes back", async () => {
  const replay = player();
  await replay.setSource(source("sharp"));
  const late = replay.go(2);
  const swapped = replay.setSource(source("blurred"));
  assert.equal(replay.picture, null);
  assert.deepEqual([await late, await swapped, replay.picture.file], [false, true, "blurred 2"]);
  await replay.go(0);
  assert.equal(replay.picture.file, "blurred 0");
  await replay.setSource(null);
  assert.equal(replay.picture, null);
});

test("what is played or stepped through is watched, and what is skipped is not", async () => {
  const replay = player();
  await replay.setSource(source("sharp"));
  await replay.go(1);
  await replay.skip(1);
  replay.setSpeed(1000);
  await replay.play();
  assert.deepEqual(
    [replay.watched, replay.playing],
    [
      [
        [0, 1],
        [3, 5],
      ],
      false,
    ],
  );
});
