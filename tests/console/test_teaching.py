"""The whole way from a doubt about the count to a taught model, and back."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.rig import media
from tests.rig.browser import PHONE, console, press, record, score_row, tally
from tests.rig.service import Service
from tests.rig.waiting import eventually

ROUTE = "/v1/cameras/gate/teaching"
# At the lowest priority, the other tests would leave the training no time.
FLAGS = "--teach-steps", "3", "--teach-nice", "0"
DOOR = {"id": "door", "points": [[0.5, 0], [0.5, 1]]}
PATIENCE_MS = 400_000


@pytest.fixture
def walkers(mediamtx, tmp_path):
    """It is long enough to keep some frames well apart from the others."""
    frames = [each[150:342, 200:520] for each in media.sample_frames(60)]
    clip = media.write_video(tmp_path / "walkers.mp4", frames, fps=10)
    with mediamtx.publishing("teaching", clip) as url:
        yield url


def counts_with(service, name):
    eventually(lambda: service.frames("gate")[0]["model"] == name, 90)


def audit(page, service):
    record(page, minutes=1)
    route = "/v1/cameras/gate/recordings"
    eventually(lambda: service.http.get(route).json()["items"][0]["frames"] >= 4, 60)
    press(page, "Stop")
    tally(page, {2: "i"})
    right, missed = (int(score_row(page, name).inner_text()) for name in ("Right", "Missed"))
    assert right + missed == 1


def click_on_frame(page, x, y):
    box = (sheet := page.locator(".sheet")).bounding_box()
    sheet.click(position={"x": x * box["width"], "y": y * box["height"]})


def correct_frames(page, service):
    press(page, "Pick frames")
    eventually(lambda: len(service.http.get(ROUTE).json()["frames"]) > 15, 120)
    press(page, "Stop and keep these")
    # Fewer frames leave the core to the training.
    service.http.patch("/v1/cameras/gate", json={"fps": 1})
    expect(page.get_by_text("Frame 1 of")).to_be_visible()
    expect(page.get_by_role("button", name="Fine-tune")).to_be_disabled()
    marks = page.locator(".marks i")
    for left in range(marks.count(), 0, -1):
        marks.first.click(force=True)
        expect(marks).to_have_count(left - 1)
    for place in (0.25, 0.5), (0.75, 0.25):
        click_on_frame(page, *place)
    press(page, "Undo")
    for place in range(1, 11):
        expect(page.get_by_text(f"Frame {place} of")).to_be_visible()
        press(page, "Save and next")
    expect(page.get_by_text("Frame 11 of")).to_be_visible()


def test_console_leads_from_an_audit_to_a_taught_model_and_back(browser, walkers, tmp_path, model):
    with Service(tmp_path, *FLAGS) as service:
        service.add("gate", walkers, lines=[DOOR], threshold=0.3, reid=False, carry=False)
        service.wait_for("gate", "online")
        with console(browser, service, "cameras/gate") as page:
            audit(page, service)
            page.get_by_role("link", name="teach the model").click()
            correct_frames(page, service)
            with page.expect_download() as download:
                press(page, "Download labels")
            rows = zipfile.ZipFile(download.value.path()).read("heads.csv").decode().split()
            ((x, y),) = (row.split(",")[1:] for row in rows if row.startswith(rows[1][:10]))
            assert abs(float(x) - 80) + abs(float(y) - 96) < 2

            press(page, "Fine-tune")
            expect(page.get_by_role("progressbar")).to_be_visible()
            expect(page.get_by_text("Fine-tuning is done.")).to_be_visible(timeout=PATIENCE_MS)
            expect(page.get_by_text("frames kept apart, with")).to_be_visible()
            expect(page.get_by_text("On the audit, with 1 crossing")).to_be_visible()
            name = page.locator(".taught b").first.inner_text()
            counts_with(service, model.name)
            press(page, "Adopt")
            counts_with(service, name)
            assert service.camera("gate")["threshold"] is None

    with Service(tmp_path) as service, console(browser, service, "teach/gate", **PHONE) as page:
        assert service.frames("gate")[0]["model"] == name
        expect(page.get_by_text(f"The camera counts with {name}.")).to_be_visible()
        expect(page.get_by_text("Frame 11 of")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        press(page, "Go back")
        counts_with(service, model.name)
        assert service.camera("gate")["threshold"] == 0.3
        assert "Traceback" not in service.log()
