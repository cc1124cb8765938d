"""The wall, and an alert's page."""

import re

import pytest
from playwright.sync_api import expect

from tests.rig.browser import console, enter, expect_accessible, field, press
from tests.rig.service import Service
from tests.rig.waiting import eventually

HEAR = """
    window.notes = [];
    const {start} = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function (at) {
        notes.push(this.frequency.value);
        start.call(this, at);
    };
"""
CRITICAL_HZ, LOST_HZ = 988, 220
DASH = "\N{EN DASH}"


def rule(severity):
    return {"id": "few", "name": "<b>Few</b>", "below": 999, "for_s": 0, "severity": severity}


@pytest.fixture(scope="module")
def station(tmp_path_factory, walkers):
    with Service(tmp_path_factory.mktemp("station")) as service:
        service.add("gate", walkers, name="Gate", fps=1)
        hall = {"id": "hall", "name": "Hall", "zones": [{"camera": "gate"}]}
        assert service.http.post("/v1/areas", json=hall | {"alerts": [rule("info")]}).is_success
        service.frames("gate")
        yield service


def tile(page, name):
    return page.locator(".wall-tile", has=page.get_by_role("heading", name=name))


def heard(page, frequency):
    return eventually(lambda: page.evaluate(f"notes.includes({frequency})"))


def test_a_tile_takes_its_alerts_colour_and_sounds_until_it_is_muted(browser, station):
    with console(browser, station, "wall", script=HEAR) as page:
        expect(tile(page, "Gate").locator(".number")).to_have_text(re.compile(r"^\d+$"))
        expect(tile(page, "Gate")).to_have_attribute("data-state", "calm")
        expect(tile(page, "Hall")).to_have_attribute("data-state", "info")
        page.get_by_role("heading", name="Wall").click()
        expect(page.get_by_role("button", name="Mute")).to_be_visible()
        assert page.evaluate("notes") == []

        station.http.patch("/v1/cameras/gate", json={"alerts": [rule("critical")]})
        expect(tile(page, "Gate")).to_have_attribute("data-state", "critical")
        heard(page, CRITICAL_HZ)
        expect_accessible(page)

        press(page, "Mute")
        page.evaluate("notes.length = 0")
        station.http.patch("/v1/areas/hall", json={"alerts": [rule("warning")]})
        expect(tile(page, "Hall")).to_have_attribute("data-state", "warning")
        expect_accessible(page)
        assert page.evaluate("notes") == []

        page.get_by_role("link", name="Critical: <b>Few</b>").click()
        field(page, "Note").fill("<i>On my way</i>")
        press(page, "Acknowledge")
        expect(page.locator("main")).to_contain_text("<i>On my way</i>")
        expect(field(page, "Note")).to_be_hidden()
        expect(page.locator("#alerts")).to_contain_text("Acknowledged by local")
        expect_accessible(page)
        page.go_back()
        expect(tile(page, "Gate")).to_contain_text("✓ local")
        expect(page.get_by_text("The sound is off")).to_be_visible()


def test_the_choice_is_in_the_address_and_a_lost_service_leaves_no_figure(browser, station):
    with console(browser, station, "wall?show=cameras/gone", script=HEAR) as page:
        expect(page.locator(".wall-tile")).to_contain_text(["Deleted"])
        press(page, "Choose")
        field(page, "Gate").check()
        expect(page).to_have_url(re.compile("wall.show=cameras/gone,cameras/gate$"))
        expect(page.locator(".wall-tile .number")).to_have_text([DASH, re.compile(r"\d")])

        page.route("**/v1/**", lambda route: route.abort())
        expect(page.locator(".dead")).to_contain_text("No connection to the service")
        expect(page.locator(".wall-tile .number")).to_have_text([DASH, DASH])
        expect(page.locator(".wall-tile[data-state=blind]")).to_have_count(2)
        heard(page, LOST_HZ)
        expect_accessible(page)
        page.unroute_all()
        expect(tile(page, "Gate").locator(".number")).to_have_text(re.compile(r"\d"))
        expect(page.locator(".dead")).to_be_empty()


def test_an_alerts_page_plays_its_pictures_beside_its_figure(browser, station):
    with console(browser, station, "cameras/gate") as page:
        press(page, "New alert")
        enter(page, {"Alert name": "Slow", "Or under": "999", "For seconds": "2"})
        field(page, "Severity").select_option("critical")
        field(page, "Keep pictures").check()
        press(page, "Add alert")
        expect(page.locator("#alerts [data-severity=critical]", has_text="Slow")).to_be_visible()
        page.get_by_role("link", name="Events", exact=True).click()
        row = page.locator(".event", has_text="Slow").first
        expect(row.get_by_role("link", name="Gate")).to_be_visible()
        row.get_by_text("Not acknowledged").press("Enter")
        expect(page.get_by_role("heading", name="Slow")).to_be_visible()

        page.wait_for_selector('canvas[data-frame="0"]')
        expect(page.locator(".moment")).to_contain_text(re.compile(r"before the alert: \d+ pe"))
        expect(page.locator(".timeline input")).not_to_have_attribute("max", re.compile("^[0-3]$"))
        press(page, "Play")
        expect(page.locator(".moment")).to_contain_text("after the alert")
        assert page.evaluate("written.has('Seconds from the alert')")
        expect_accessible(page)

        station.http.patch("/v1/cameras/gate", json={"privacy": "no_pictures"})
        expect(page.locator("canvas[data-frame]")).to_have_count(0)
        press(page, "Delete pictures")
        press(page.locator("dialog"), "Delete")
        expect(page.locator("canvas.picture")).to_have_count(0)
