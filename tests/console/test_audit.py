"""Audits, corrected frames and areas in Chromium, on painted scenes whose count is known."""

import re

import pytest
from playwright.sync_api import expect

from headcount.jobs.runner import Jobs
from headcount.teaching.picking import picking
from tests.rig.browser import (
    PHONE,
    expect_accessible,
    field,
    press,
    record,
    score_row,
    sign_in,
    tally,
    visit,
)
from tests.rig.painted import COARSE, DOOR, WALKS, scene, square_finder, walk
from tests.rig.served import served
from tests.rig.site import Site
from tests.rig.taught import taught
from tests.rig.waiting import eventually

TOKEN, READ_TOKEN = "full", "read"
CAMERA = "/v1/cameras/door"
# Keeps how far across its canvas each circle is drawn.
WATCH_CIRCLES = """
    window.circles = [];
    const pen = CanvasRenderingContext2D.prototype, {arc} = pen;
    pen.arc = function (...all) { circles.push(all[0] / this.canvas.width); arc.apply(this, all); };
"""


# How much neighbouring pixels of the page's picture differ at most: 0 with no picture.
SHARPNESS = """() => {
    const canvas = document.querySelector("main canvas");
    if (!canvas?.width) return 0;
    const copy = new OffscreenCanvas(320, 240).getContext("2d");
    copy.drawImage(canvas, 0, 0, 320, 240);
    const {data} = copy.getImageData(0, 0, 320, 60);
    return data.reduce((most, value, n) => Math.max(most, value - (data[n + 8] ?? value)), 0);
}"""


@pytest.fixture(scope="module")
def _painted(tmp_path_factory, model):
    site, tokens = Site(tmp_path_factory.mktemp("door")), {"token": TOKEN, "read_token": READ_TOKEN}
    with site.running(square_finder(model), **tokens) as started, served(started) as service:
        yield service


@pytest.fixture
def door(_painted, no_readers):
    _painted.add("door", "rtsp://127.0.0.1:1/live", **COARSE)
    yield _painted
    _painted.http.delete(CAMERA)
    eventually(lambda: not _painted.process.analyser.cameras)


@pytest.fixture
def tab(door, tab_on):
    return lambda path, **more: tab_on(door, path, token=TOKEN, script=WATCH_CIRCLES, **more)


def play(door, places=WALKS):
    for number, place in enumerate(places):
        door.show("door", scene(place), number / 5)


def recorded(door, places=WALKS):
    """Give the id of a new recording."""
    made = door.http.post(f"{CAMERA}/recordings", json={}).json()["id"]
    play(door, places)
    door.http.post(f"{CAMERA}/recordings/{made}/stop")
    eventually(lambda: door.http.get(f"{CAMERA}/recordings/{made}").json()["state"] == "done")
    return made


def pick_frames(door):
    door.http.post(f"{CAMERA}/teaching/picking")
    (job,) = door.process.parts[Jobs].unfinished(picking)
    for number in range(5):
        door.show("door", scene((40 + 50 * number, 30)), 100 + number)
        eventually(lambda: not job._frames)
    door.http.delete(f"{CAMERA}/teaching/picking")


def test_a_camera_is_recorded_tallied_scored_and_mended(door, tab):
    page = tab("cameras/door")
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

    expect(page.locator(".disagreement")).to_contain_text("You tallied someone going out at 0:05")
    page.wait_for_selector('canvas[data-frame="25"]')
    press(page, "Next")
    page.wait_for_function("() => circles.some((x) => Math.abs(x - 0.75) < 0.01)")
    expect(page.locator(".disagreement")).to_contain_text("The machine counted someone going in")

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

    visit(page, "cameras/door")
    expect(page.locator(".audit")).to_contain_text("1 right, 2 false and 1 missed")
    expect(page.locator(".audit")).to_contain_text("Pictures of this camera are stored")
    expect(page.locator(".audit .warn")).to_contain_text("“Longest side” and the lines")
    with page.expect_download() as download:
        press(page, "Download as a page")
    assert "F1 is 0.40" in download.value.path().read_text()


def test_a_phone_tallies_with_buttons_and_loses_nothing_on_the_way(door, tab):
    recorded(door)
    page = tab("audit/door", **PHONE)
    field(page, "Start").fill(page.evaluate("new Date(Date.now() + 2e8).toJSON().slice(0, 16)"))
    press(page, "Record")
    expect(page.locator(".entry").first).to_contain_text("It will record for 10 min")
    expect_accessible(page)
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
    expect_accessible(page)
    press(page, "Show the score")
    expect(score_row(page, "Right")).to_have_text(["1"])
    page.get_by_text("Other settings").tap()
    expect_accessible(page)

    door.http.patch(CAMERA, json={"privacy": "no_pictures"})
    page.reload()
    expect(page.locator("main")).to_contain_text("lets no picture leave")
    page.get_by_role("link", name="All recordings").tap()
    press(page, "Delete all stored pictures")
    expect(page.locator("dialog")).to_be_visible()
    expect_accessible(page)
    press(page.locator("dialog"), "Delete")
    expect(page.locator("main")).to_contain_text("There are none.")


def test_a_head_that_never_moves_is_masked_with_one_button(door, tab, monkeypatch):
    monkeypatch.setattr("headcount.placement.watch._MAX_STEP_S", 600)
    door.show("door", scene((40, 40)), *range(0, 8001, 500))
    page = tab("cameras/door")
    finding = page.locator(".placement .notice")
    expect(finding).to_contain_text("at the top left of the picture has not moved for 2 hours")
    press(finding, "Mask it")
    expect(finding).to_be_hidden()
    door.show("door", scene((40, 40)), 8001, 8002, 8003)
    assert door.results("door")[-1]["count"] == 0


@pytest.mark.parametrize("kind", ["tally", "score", "teaching"])
def test_sharp_frames_go_at_once_with_privacy_or_the_read_token(door, tab, kind):
    if kind == "teaching":
        pick_frames(door)
    else:
        made = recorded(door, walk(80, 24, 48))
        tallied = {"crossings": [], "finished": kind == "score"}
        door.http.put(f"{CAMERA}/recordings/{made}/tally", json=tallied)
    page = tab("teach/door" if kind == "teaching" else f"audit/door/{made}")

    def expect_sharpness(least, most):
        page.wait_for_function(f"() => {least} <= ({SHARPNESS})() && ({SHARPNESS})() <= {most}")

    sharp, gone = (100, 255), (0, 0)
    # Heads cannot be corrected under blur, so that page shows no frame.
    blurred = gone if kind == "teaching" else (1, 99)
    for privacy, wanted in ("off", sharp), ("blur", blurred), ("no_pictures", gone), ("off", sharp):
        door.http.patch(CAMERA, json={"privacy": privacy})
        expect_sharpness(*wanted)
    # Unsaved work must not keep a picture on the page.
    if kind == "teaching":
        page.locator(".sheet").click()
    for token, wanted in (READ_TOKEN, gone), (TOKEN, sharp):
        page.evaluate("sessionStorage.setItem('headcount-token', 'outdated')")
        expect(field(page, "Token")).to_be_visible()
        assert page.evaluate(SHARPNESS) == 0
        sign_in(page, token)
        expect(page.locator("main")).to_be_visible()
        expect_sharpness(*wanted)
        assert ("needs the role" in page.locator("main").inner_text()) == (wanted is gone)


def test_two_windows_keep_each_others_marks_and_what_was_skipped_is_not_scored(door, tab):
    made = recorded(door)
    path = f"{CAMERA}/recordings/{made}/tally"
    page = tab(f"audit/door/{made}")
    for frame in 7, 8, 9:
        field(page, "Time").fill(str(frame))
        page.wait_for_selector(f'canvas[data-frame="{frame}"]')
    theirs = {"crossings": [{"time": 5, "direction": "out"}], "watched": [[4.8, 5.2]]}
    assert door.http.put(path, json=theirs | {"finished": False}).is_success
    page.keyboard.press("i")
    expect(page.locator("main")).to_contain_text("Another window has changed this tally")
    press(page, "Show the score")
    expect(page.locator(".score")).to_contain_text("This is a partial audit")
    expect(page.locator(".score")).to_contain_text("1 right, 0 false and 1 missed")


def test_save_and_next_saves_only_the_frame_that_was_shown(door, tab):
    pick_frames(door)
    page = tab("teach/door")
    expect(page.get_by_text("Frame 1 of 4: 1 head")).to_be_visible()
    page.locator(".sheet").press("Enter")
    expect(page.get_by_text("Frame 1 of 4: 2 heads")).to_be_visible()
    expect_accessible(page)
    page.get_by_role("button", name="Save and next").hover()
    page.mouse.down()
    page.mouse.up()
    # On a quick service, the next frame is there before the second half of the double click.
    expect(page.get_by_text("Frame 2 of")).to_be_visible()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "Frame 4")
    expect(page.get_by_text("Frame 4 of")).to_be_visible()
    frames = door.http.get(f"{CAMERA}/teaching").json()["frames"]
    assert [frame["checked"] for frame in frames] == [True, False, False, False]
    first = door.http.get(f"{CAMERA}/teaching/frames/{frames[0]['number']}").json()
    assert first["heads"][1] == [0.5, 0.5]


def test_the_verdict_on_a_taught_model_agrees_with_its_table(door, tab):
    model, files = taught("door-1", "door")
    old, new = (model.old.model_copy(update=each) for each in ({"missed": 5}, {"false": 1}))
    door.process.registry.store.models.add(model.model_copy(update={"old": old, "new": new}), files)
    page = tab("teach/door")
    expect(page.locator(".versus tr:has(.good) th")).to_have_text(["Missed heads"])
    expect(page.locator(".versus tr:has(.problem) th")).to_have_text(["False heads"])
    verdict = "The new model is better in missed heads, but worse in false heads."
    expect(page.locator(".verdict")).to_have_text(verdict)
    expect_accessible(page)
    press(page, "Delete")
    press(page.locator("dialog"), "Delete")
    expect(page.locator(".taught")).to_have_count(0)


def test_an_areas_figures_add_up_after_a_stop_at_zero_and_a_correction(door, tab):
    area = {"id": "shop", "doors": [{"camera": "door", "line": "door"}]}
    assert door.http.post("/v1/areas", json=area).is_success
    page = tab("areas/shop")
    play(door, walk(80, 216, 24))

    def expect_sum(text):
        """An area has figures only while results come."""
        times_s = iter(range(int(door.results("door")[-1]["pts"]) + 1, 10_000))
        eventually(
            lambda: (
                door.show("door", scene(), next(times_s))
                or text in page.locator("main").inner_text()
            )
        )

    expect_sum("0 in \N{MINUS SIGN} 1 out + 1 = 0 inside")
    press(page, "Reset")
    field(page, "People inside now").fill("4")
    press(page, "Reset the count")
    expect_sum("0 in \N{MINUS SIGN} 0 out + 4 = 4 inside. 4 people were not seen coming in")
    door.http.delete("/v1/areas/shop")
