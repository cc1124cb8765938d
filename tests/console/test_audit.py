"""Records, tallies and scores in Chromium, on painted scenes whose count is known."""

import re

import pytest
from playwright.sync_api import expect

from tests.rig.browser import PHONE, console, field, press, record, score_row, tally
from tests.rig.painted import COARSE, DOOR, WALKS, scene, square_finder
from tests.rig.served import served
from tests.rig.site import Site

CAMERA = "/v1/cameras/door"
# Keeps how far across its canvas each circle is drawn.
WATCH_CIRCLES = """
    window.circles = [];
    const pen = CanvasRenderingContext2D.prototype, {arc} = pen;
    pen.arc = function (...all) { circles.push(all[0] / this.canvas.width); arc.apply(this, all); };
"""


@pytest.fixture
def door(tmp_path, model, no_readers):
    with Site(tmp_path).running(square_finder(model)) as started, served(started) as service:
        service.add("door", "rtsp://127.0.0.1:1/live", **COARSE)
        yield service


def play(door):
    for number, place in enumerate(WALKS):
        door.show("door", scene(place), number / 5)


def fits_a_phone(page):
    return page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_camera_is_recorded_tallied_scored_and_mended(browser, door):
    with console(browser, door, "cameras/door", script=WATCH_CIRCLES) as page:
        expect(page.locator(".audit")).to_contain_text("Nobody has checked")
        record(page, minutes=15)
        play(door)
        press(page, "Stop")
        asked = []
        page.evaluate("circles = []")
        page.on("request", lambda each: asked.append(each.url))
        tally(page, {8: "i", 12: "i", 13: "Backspace", 25: "o"})
        finished = max(n for n, url in enumerate(asked) if url.endswith("/tally"))
        assert not re.search("/(score|heads|trial|audit)", " ".join(asked[:finished]))
        for name, figure in {"Agreement": "40%", "Right": "1", "False": "2", "Missed": "1"}.items():
            expect(score_row(page, name)).to_have_text([figure])

        expect(page.locator(".disagreement")).to_contain_text(
            "You tallied someone going out at 0:05"
        )
        page.wait_for_selector('canvas[data-frame="25"]')
        press(page, "Next")
        page.wait_for_function("() => circles.some((x) => Math.abs(x - 0.75) < 0.01)")
        expect(page.locator(".disagreement")).to_contain_text(
            "The machine counted someone going in"
        )

        press(page, "Move the line")
        box = page.locator("canvas.picture").bounding_box()
        for x, _ in DOOR["points"]:
            page.mouse.move(box["x"] + x * box["width"], box["y"] + 0.5 * box["height"])
            page.mouse.down()
            page.mouse.move(box["x"] + x * box["width"], box["y"] + 0.7 * box["height"])
            page.mouse.up()
        press(page, "Try")
        expect(score_row(page, "False")).to_have_text(["2", "0"])
        page.get_by_text("Other settings").click()
        field(page, "Longest side, px").fill("320")
        press(page, "Try")
        expect(score_row(page, "Agreement")).to_have_text(["40%", "100%"])
        page.reload()
        press(page, "Give these settings to the camera")
        expect(page.locator(".trial")).to_contain_text("The camera has these settings now")
        camera = door.camera("door")
        assert (camera["max_side"], round(camera["lines"][0]["points"][1][1], 2)) == (320, 0.7)

        page.goto(f"{door.url}/#/cameras/door")
        expect(page.locator(".audit")).to_contain_text("1 right, 2 false and 1 missed")
        expect(page.locator(".audit")).to_contain_text("Pictures of this camera are stored")
        expect(page.locator(".audit .warn")).to_contain_text("“Longest side” and the lines")


def test_a_phone_tallies_with_buttons_and_loses_nothing_on_the_way(browser, door):
    path = f"{CAMERA}/recordings/{door.http.post(f'{CAMERA}/recordings', json={}).json()['id']}"
    play(door)
    door.http.post(f"{path}/stop")
    with console(browser, door, "audit/door", **PHONE) as page:
        field(page, "Start").fill(page.evaluate("new Date(Date.now() + 2e8).toJSON().slice(0, 16)"))
        press(page, "Record")
        expect(page.locator(".entry").first).to_contain_text("It will record for 10 min")
        assert fits_a_phone(page)
        page.get_by_role("link", name="Tally").tap()
        page.wait_for_selector("canvas[data-frame]")
        press(page, "+2 s")
        page.wait_for_selector('canvas[data-frame="10"]')
        page.route("**/tally", lambda route: route.abort())
        page.get_by_role("button", name="In", exact=True).tap()
        expect(page.locator("main")).to_contain_text("Your tally is not saved yet")
        page.unroute("**/tally")
        expect(page.locator("main")).not_to_contain_text("not saved yet")
        page.reload()
        expect(page.locator(".tallied")).to_contain_text("0:02.0")
        field(page, "Speed").select_option("16")
        press(page, "Play")
        expect(page.locator("main")).to_contain_text("You have come to the end")
        assert fits_a_phone(page)
        press(page, "Show the score")
        expect(score_row(page, "Right")).to_have_text(["1"])
        page.get_by_text("Other settings").tap()
        assert fits_a_phone(page)

        door.http.patch(CAMERA, json={"privacy": "no_pictures"})
        page.reload()
        expect(page.locator("main")).to_contain_text("lets no picture leave")
        page.get_by_role("link", name="All recordings").tap()
        press(page, "Delete all stored pictures")
        press(page.locator("dialog"), "Delete")
        expect(page.locator("main")).to_contain_text("There are none.")


def test_a_head_that_never_moves_is_masked_with_one_button(browser, door, monkeypatch):
    monkeypatch.setattr("headcount.placement.watch._MAX_STEP_S", 600)
    door.show("door", scene((40, 40)), *range(0, 8001, 500))
    with console(browser, door, "cameras/door") as page:
        finding = page.locator(".placement .notice")
        expect(finding).to_contain_text("at the top left of the picture has not moved for 2 hours")
        press(finding, "Mask it")
        expect(finding).to_be_hidden()
        door.show("door", scene((40, 40)), 8001, 8002, 8003)
        assert door.results("door")[-1]["count"] == 0
