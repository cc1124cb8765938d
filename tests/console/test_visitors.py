"""Bent lines, staff zones, the wrong-way alert and flows in the console."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.rig.browser import PHONE, click_on_picture, enter, expect_accessible, field, press

LEFT = {"id": "left", "name": "Till <b>", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}
RIGHT = {"id": "right", "name": "Hall", "points": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}
BENT = [(0.2, 0.3), (0.5, 0.6), (0.8, 0.3)]


def test_a_bent_line_gets_staff_and_an_alert_and_loses_them_with_their_shapes(service, gate, tab):
    gate(zones=[LEFT, RIGHT])
    page = tab("cameras/gate")
    press(page, "Draw line")
    click_on_picture(page, BENT)
    enter(page, {"Name": "Door", "Shortest stay, s": "20"})
    field(page, LEFT["name"]).check()
    expect_accessible(page)
    press(page, "Save")
    press(page, "New alert")
    field(page, "Measure").select_option("flow")
    field(page, "Over").fill("0")
    press(page, "Add alert")
    expect(page.locator(".rule")).to_contain_text("Over 0 people a minute going out at Door")
    (line,), (rule,) = (service.camera("gate")[name] for name in ("lines", "alerts"))
    assert np.array(line["points"]) == pytest.approx(np.array(BENT), abs=0.01)
    assert (line["min_stay_s"], line["staff_zones"], rule["for_s"]) == (20, ["left"], 0)

    for name, lost in (("Till", "staff from visitors at “Door”"), ("Door", "alerts are deleted")):
        press(page.locator(".entry", has_text=name), "Edit")
        press(page.locator(".stage"), "Delete")
        expect(page.get_by_role("dialog")).to_contain_text(lost)
        press(page.get_by_role("dialog"), "Delete")
        expect(page.locator(".entry", has_text=name)).to_have_count(0)
    assert service.camera("gate")["alerts"] == []


def test_flows_are_drawn_and_listed(gate, tab):
    gate(zones=[LEFT, RIGHT])
    page = tab("cameras/gate", **PHONE)
    field(page, "Flows between zones").check()
    # An earlier test's camera of this id may have left some history.
    expect(page.locator(".stage")).to_contain_text(re.compile("Nothing was observed|Nobody went"))
    unobserved = {"items": [], "start": "2026-01-05T09:00:00Z", "observed_s": 0}
    page.route("**/flows?*", lambda route: route.fulfill(json=unobserved))
    field(page, "Flows of").select_option("Last week")
    expect(page.locator(".stage")).to_contain_text("Nothing was observed")
    flows = [("left", "right", 731, 12), ("right", "left", 204, 150)]
    items = [dict(zip(("from", "to", "people", "median_s"), each, strict=True)) for each in flows]
    reply = {"items": items, "start": "2026-01-05T09:00:00Z", "observed_s": 3600}
    page.route("**/flows?*", lambda route: route.fulfill(json=reply))
    field(page, "Flows of").select_option("Last hour")
    expect(page.locator(".flows td")).to_have_text(
        ["Till <b>", "Hall", "731", "12 s", "Hall", "Till <b>", "204", "2 min 30 s"]
    )
    page.wait_for_function("() => written.has('731') && written.has('204')")
    expect_accessible(page)
