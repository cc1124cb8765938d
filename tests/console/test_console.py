import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.rig import media
from tests.rig.browser import chromium, console, draw, press
from tests.rig.servers import free_port
from tests.rig.service import Service
from tests.rig.waiting import eventually

MARK_UP, FORMULA = "<img src=x onerror=alert(1)>", "=1+1"
QUEUE = [(0.05, 0.05), (0.95, 0.05), (0.95, 0.9), (0.05, 0.9)]
# Gives the frame that is shown, and the places of its pixels that are not grey.
VIVID = """canvas => {
    const {data, width} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const places = [];
    for (let n = 0; n < data.length / 4; n++) {
        const rgb = data.subarray(4 * n, 4 * n + 3);
        if (Math.max(...rgb) - Math.min(...rgb) > 140)
            places.push([n % width / width, n / width / width]);
    }
    return [Number(canvas.dataset.frame), places];
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def walkers(mediamtx, tmp_path_factory):
    """A grey part of the sample, so that what is drawn on it stands out."""
    frames = [each[150:342, 200:520, [1, 1, 1]] for each in media.sample_frames(30)]
    clip = media.write_video(tmp_path_factory.mktemp("console") / "grey.mp4", frames, fps=10)
    with mediamtx.publishing("console", clip) as url:
        yield url


def rings_its_own_frames_heads(page, service, camera):
    frame, vivid = page.locator("canvas.picture").evaluate(VIVID)
    result = service.http.get(f"/v1/cameras/{camera}/frames?after={frame - 1}").json()["items"][0]
    heads = [head for head in result["heads"] if head["track"]]
    for head in heads:
        away = np.linalg.norm(
            np.reshape(vivid, (-1, 2)) * result["width"] - (head["x"], head["y"]), axis=1
        )
        ring = away[abs(away - 0.7 * head["size"]) < 1]
        assert len(ring) > 4 * head["size"]
    return heads


def test_an_operator_adds_a_camera_draws_on_it_and_finds_it_all_after_a_restart(
    browser, tmp_path, walkers
):
    with Service(tmp_path) as service, console(browser, service) as page:
        page.get_by_role("link", name="Add camera").click()
        page.get_by_label("Name").fill(MARK_UP)
        for url, outcome in [
            (f"rtsp://127.0.0.1:{free_port()}/live", "connection refused"),
            (f"{walkers}-typo", r"not found \(404\)|bad request"),
            (walkers, "Connected: 320×192"),
        ]:
            page.get_by_label("Address").fill(url)
            press(page, "Test connection")
            expect(page.locator("form")).to_contain_text(re.compile(outcome))
        press(page, "Add")
        expect(page.locator("h1")).to_have_text(MARK_UP)
        page.wait_for_selector("canvas[data-frame]")
        camera = page.url.rpartition("/")[2]
        eventually(lambda: rings_its_own_frames_heads(page, service, camera))

        press(page, "Draw zone")
        for x, y in (50, 50), (150, 150), (150, 50), (50, 150):
            page.locator("canvas.picture").click(position={"x": x, "y": y})
        press(page, "Save")
        expect(page.locator("main")).to_contain_text("must not cross or touch itself")
        draw(page, "line", FORMULA, [(0.4, 0.99), (0.4, 0.01)])
        draw(page, "zone", MARK_UP, QUEUE)
        line, zone = (page.locator(".entry", has_text=name) for name in (FORMULA, MARK_UP))
        expect(line).to_contain_text(re.compile(r"[1-9]\d* (in|out)"))
        expect(zone).to_contain_text(re.compile(r"[1-9] inside · [1-9]\d* in.*longest stay"))

        zone.get_by_role("button", name="Edit").click()
        box = page.locator("canvas.picture").bounding_box()
        page.mouse.move(box["x"] + 0.05 * box["width"], box["y"] + 0.05 * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + 0.1 * box["width"], box["y"] + 0.2 * box["height"], steps=3)
        page.mouse.up()
        press(page, "Save")
        expect(page.get_by_role("button", name="Save", exact=True)).to_have_count(0)
        with page.expect_download() as download:
            press(page, "Download CSV")
        assert download.value.path().read_text().startswith("camera,zone,line,start,")
        before = service.frames(camera)[0]

    with Service(tmp_path) as service, console(browser, service) as page:
        page.get_by_role("link", name=MARK_UP).click()
        expect(page.locator(".entry", has_text=FORMULA)).to_contain_text(
            re.compile(r"[1-9]\d* (in|out)")
        )
        assert page.locator("main img").count() == 0
        (zone,) = service.camera(camera)["zones"]
        assert np.array(zone["points"]) == pytest.approx(
            np.array([(0.1, 0.2), *QUEUE[1:]]), abs=0.01
        )
        after = service.frames(camera)[0]
        for kind in ("zones", "lines"):
            ((was,), (now,)) = (result[kind].values() for result in (before, after))
            assert (now["since"], now["in"] >= was["in"], now["out"] >= was["out"]) == (
                was["since"],
                True,
                True,
            )


def test_a_phone_signs_in_sets_an_alert_and_an_area_and_sees_it_fire(browser, tmp_path, walkers):
    phone = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
    with Service(tmp_path, token="sésame") as service, console(browser, service, **phone) as page:
        service.add("gate", walkers, name="Gate " + "x" * 90)

        def fits():
            return page.evaluate("document.documentElement.scrollWidth") <= 375

        for token, outcome in ("wrong", "refused"), ("sésame", "1 of 1 online"):
            page.get_by_label("Token").fill(token)
            press(page, "Sign in")
            expect(page.locator("main")).to_contain_text(outcome)
        assert fits()
        page.get_by_role("link", name="Gate").tap()
        page.wait_for_selector("canvas[data-frame]")
        page.get_by_label("Heat map").check()
        page.get_by_text("New alert").tap()
        for label, text in {"Alert name": MARK_UP, "Over": "0", "For seconds": "0"}.items():
            page.get_by_label(label, exact=True).fill(text)
        press(page, "Add alert")
        expect(page.locator("#alerts")).to_contain_text(MARK_UP)
        page.get_by_text("Settings", exact=True).tap()
        page.get_by_label("Pictures").select_option("no_pictures")
        press(page, "Save settings")
        eventually(lambda: service.camera("gate")["privacy"] == "no_pictures")
        assert fits()

        page.get_by_role("link", name="Areas").tap()
        page.get_by_label("Area name").fill("Hall")
        page.get_by_label("Whole picture").check()
        press(page, "Add area")
        expect(page.locator(".card .count")).to_have_text(re.compile("[1-9]"))
        page.get_by_role("link", name="Events").tap()
        expect(page.locator("main")).to_contain_text("is firing")
        assert fits()
