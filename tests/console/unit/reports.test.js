import assert from "node:assert/strict";
import { test } from "node:test";
import { dayAt, HOUR_MS, WEEKDAYS } from "../../../service/headcount/console/logic/calendar.js";
import { total } from "../../../service/headcount/console/logic/lists.js";
import { bounded, outageS, scaled, stepFor } from "../../../service/headcount/console/logic/periods.js";
import { PERIODS, problemsIn } from "../../../service/headcount/console/logic/report-choice.js";
import {
  byDay,
  byHour,
  openRows,
  sideBySide,
  summed,
  typical,
} from "../../../service/headcount/console/logic/report-sums.js";
import { seeded } from "./random.js";

const MONDAY = Date.parse("2026-01-05T00:00Z");
const LATER = MONDAY + 1000 * HOUR_MS;
const WEEK = { from: "2026-01-05", to: "2026-01-11", opens: null, closes: null, weekdays: WEEKDAYS };

const hours = (count, more = () => ({})) =>
  Array.from({ length: count }, (_, n) => ({
    start: new Date(MONDAY + n * HOUR_MS).toISOString(),
    ...{ length_s: 3600, observed_s: 3600, in: 1, out: 1, mean: 2, peak: 3, coverage: 1 },
    ...more(n),
  }));

test("days and hours add up to the whole, whatever the opening hours", () => {
  const random = seeded(3);
  const time = () => `${String(Math.floor(24 * random())).padStart(2, "0")}:00`;
  for (let n = 0; n < 40; n++) {
    const periods = hours(9 * 24, () => ({ in: Math.floor(50 * random()) }));
    const [opens, closes] = [time(), time()];
    const rows = openRows(periods, { ...WEEK, opens, closes }, LATER);
    assert.equal(rows.length, 7 * ((Number.parseInt(closes, 10) - Number.parseInt(opens, 10) + 24) % 24 || 24));
    for (const groups of [byDay(rows), byHour(rows)])
      assert.equal(
        total(groups, (each) => each.in),
        summed(rows).in,
      );
  }
});

test("a night belongs to the day on which it began", () => {
  const rows = openRows(hours(48), { ...WEEK, to: WEEK.from, opens: "22:00", closes: "02:00" }, LATER);
  assert.deepEqual(
    rows.map(({ day, time }) => `${day} ${time}`),
    ["22", "23", "00", "01"].map((hour) => `2026-01-05 ${hour}:00`),
  );
});

test("a day with a gap is marked, and left out of the typical day", () => {
  const periods = hours(48, (n) => (n === 30 ? { observed_s: 0, in: null } : {}));
  const days = byDay(openRows(periods, WEEK, LATER));
  assert.deepEqual(
    days.map((day) => [day.in, day.doubt]),
    [
      [24, null],
      [23, "gap"],
    ],
  );
  assert.deepEqual(typical(days, "in"), { value: 24, doubt: null });
});

test("a figure that was not measured throughout is null, and not too small", () => {
  const sums = summed(
    openRows(
      hours(2, (n) => (n ? {} : { mean: null, peak: null })),
      WEEK,
      LATER,
    ),
  );
  assert.deepEqual([sums.in, sums.mean, sums.peak], [2, null, null]);
});

test("a day that goes on is compared only as far as it is over", () => {
  const { now, before, until } = sideBySide(
    openRows(hours(24), WEEK, MONDAY + 10.5 * HOUR_MS),
    openRows(hours(24), WEEK, LATER),
  );
  assert.deepEqual([now.in, before.in, until], [10, 10, "10:00"]);
});

test("an outage is what is missing, apart from a hiccup and from results on their way", () => {
  const minute = (observed_s) => ({ start: new Date(MONDAY).toISOString(), length_s: 60, observed_s });
  assert.deepEqual(
    [0, 30, 55, 60].map((seen) => outageS(minute(seen), LATER)),
    [60, 30, 0, 0],
  );
  assert.equal(outageS(minute(0), MONDAY + 50_000), 0);
});

test("a zoom stays in the past, and opens days into hours and minutes", () => {
  assert.deepEqual(bounded([LATER, LATER + 1], LATER), [LATER - 300_000, LATER]);
  assert.deepEqual(scaled([LATER - HOUR_MS, LATER], 2, LATER), [LATER - 2 * HOUR_MS, LATER]);
  assert.deepEqual(
    [1, 100, 500].map((n) => stepFor([LATER - n * HOUR_MS, LATER], LATER)),
    ["minute", "hour", "day"],
  );
});

test("named periods follow the calendar and the time zone", () => {
  assert.deepEqual(PERIODS["Last month"]("2028-03-31"), ["2028-02-01", "2028-02-29"]);
  assert.deepEqual(PERIODS["Last 7 days"]("2026-01-03"), ["2025-12-28", "2026-01-03"]);
  assert.equal(dayAt(MONDAY, "America/New_York"), "2026-01-04");
});

test("a choice from a mistyped address has its problems at their fields", () => {
  assert.deepEqual(problemsIn(WEEK), {});
  for (const wrong of [
    { from: "soon" },
    { from: "2026-02-31" },
    { to: null },
    { to: "2026-01-04" },
    { to: "2030-01-01" },
    { opens: "09:10" },
    { closes: "x" },
    { weekdays: [] },
  ]) {
    assert.deepEqual(Object.keys(problemsIn({ ...WEEK, ...wrong })), Object.keys(wrong));
  }
});
