import assert from "node:assert/strict";
import { test } from "node:test";
import { dayAt, HOUR_MS } from "../../../service/headcount/console/logic/calendar.js";
import { byWeekday, fromBrowser, fromWeekdays } from "../../../service/headcount/console/logic/opening-hours.js";
import { bounded, outageS, scaled, stepFor } from "../../../service/headcount/console/logic/periods.js";
import { PERIODS, problemsIn, STEPS, stepped } from "../../../service/headcount/console/logic/report-choice.js";
import { seeded } from "./random.js";

const MONDAY = Date.parse("2026-01-05T00:00Z");
const LATER = MONDAY + 1000 * HOUR_MS;
const WEEK = { from: "2026-01-05", to: "2026-01-11" };

test("opening hours go into a form's days and back", () => {
  assert.deepEqual(byWeekday({ "Sat to Monday": "a", "wed, thu": "b" }), ["a", "", "b", "b", "", "a", "a"]);
  const random = seeded(3);
  for (let n = 0; n < 100; n++) {
    const week = Array.from({ length: 7 }, () => ["", "a", "b"][Math.floor(3 * random())]);
    assert.deepEqual(byWeekday(fromWeekdays(week)), week);
  }
});

test("a browser's hours become an area's", () => {
  assert.deepEqual(fromBrowser({ opens: "09:00", closes: null, weekdays: null }), { "mon-sun": "09:00-00:00" });
  assert.deepEqual(fromBrowser({ opens: null, closes: null, weekdays: ["sat"] }), { sat: "00:00-00:00" });
  assert.equal(fromBrowser({ opens: null, closes: null, weekdays: null }), null);
});

test("a step leads to the next day, week or month", () => {
  assert.deepEqual(stepped(STEPS.Day("2026-01-01"), -1), ["2025-12-31", "2025-12-31"]);
  assert.deepEqual(stepped(STEPS.Week("2026-01-04"), 1), [WEEK.from, WEEK.to]);
  assert.deepEqual(stepped(STEPS.Month("2028-01-31"), 1), ["2028-02-01", "2028-02-29"]);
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
  ]) {
    assert.deepEqual(Object.keys(problemsIn({ ...WEEK, ...wrong })), Object.keys(wrong));
  }
});
