import re
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.rig.browser import console, draw, field, press
from tests.rig.fleet import TOKEN, Fleet
from tests.rig.servers import free_port, redis_server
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


@pytest.fixture(params=["one process", "a fleet"])
def start(request, tmp_path):
    """Starts a service anew each time, on the same store."""
    if request.param == "one process":
        yield lambda: Service(tmp_path, token=TOKEN)
        return

    @contextmanager
    def fleet(folder):
        with Fleet(folder, redis_url) as running:
            running.start(apis=1, workers=1)
            yield running.api

    with redis_server(tmp_path) as redis_url:
        yield lambda: fleet(Path(mkdtemp(dir=tmp_path)))


def test_an_operator_adds_a_camera_draws_on_it_and_finds_it_all_after_a_restart(
    browser, start, walkers
):
    with start() as service, console(browser, service, token=TOKEN) as page:
        page.get_by_role("link", name="Add camera").click()
        field(page, "Name").fill(MARK_UP)
        for url, outcome in [
            (f"rtsp://127.0.0.1:{free_port()}/live", "Connection refused"),
            (f"{walkers}-typo", r"Not found \(404\)|Bad request"),
            (walkers, "Connected: 320×192"),
        ]:
            field(page, "Address").fill(url)
            press(page, "Test connection")
            expect(page.locator("main form")).to_contain_text(re.compile(outcome))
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
        press(page, "Cancel")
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

    with start() as service, console(browser, service, token=TOKEN) as page:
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
