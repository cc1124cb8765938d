import assert from "node:assert/strict";
import { test } from "node:test";
import { Annunciator, columnsFor, tilesOf } from "../../../service/headcount/console/logic/wall.js";

const alert = (id, severity, more) => ({ id, severity, camera: "gate", alert: `rule${id}`, ...more });
const acknowledged = { by: "ada" };

test("a tile goes by its gravest alert, as the rule is now", () => {
  const cameras = [{ id: "gate", alerts: [{ id: "rule3", severity: "critical" }] }];
  const alerts = [
    alert(1, "critical", { acknowledged }),
    alert(2),
    alert(3, "info"),
    alert(4, "info", { camera: "b" }),
  ];
  const [gate, area] = tilesOf({ cameras, areas: [{ id: "gate", alerts: [] }], alerts }, []);
  assert.deepEqual(
    gate.alerts.map(({ id, severity }) => `${id} ${severity}`),
    ["3 critical", "1 critical", "2 warning"],
  );
  assert.deepEqual(area.alerts, []);
});

test("a warning and a loss sound once, and a critical alert until it is acknowledged", () => {
  const annunciator = new Annunciator();
  const [info, warning, critical] = [alert(1, "info"), alert(2, "warning"), alert(3, "critical")];
  const steps = [
    [0, [info], null],
    [1, [warning], "warning"],
    [20, [warning], null],
    [21, [warning, critical], "critical"],
    [22, [critical], null],
    [31, [critical], "critical"],
    [32, [critical, alert(4, "critical")], "critical"],
    [50, [warning, { ...critical, acknowledged }], "warning"],
    [51, null, "lost"],
    [70, null, null],
    [71, [warning], null],
  ];
  for (const [seconds, alerts, sound] of steps) {
    assert.equal(annunciator.due(alerts && [{ alerts }], 1000 * seconds), sound, `at ${seconds} s`);
  }
});

test("tiles fill a screen, and stand in one column on a phone", () => {
  assert.deepEqual([columnsFor(16, 1920, 1080), columnsFor(0, 1920, 1080), columnsFor(3, 390, 760)], [4, 1, 1]);
});
