"""What the console shows is true now, or it says that it is not."""

import re
import signal
from contextlib import ExitStack
from datetime import UTC, datetime

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.rig import media
from tests.rig.browser import console, field, press
from tests.rig.web_camera import under_path

ALL = [(0, 0), (1, 0), (1, 1), (0, 1)]
FIGURE = re.compile(r"\d")
# The share of the first canvas whose pixels pass a test.
_SHARE = """() => {
    const canvas = document.querySelector("main canvas");
    if (!canvas?.width) return 0;
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((alpha, n) => n % 4 === 3 && TEST).length / (data.length / 4);
}"""
PAINTED = _SHARE.replace("TEST", "alpha")
BLACK = _SHARE.replace("TEST", "alpha && data[n - 2] < 40")


def expect_picture(pages, *, shown):
    for page in pages:
        page.wait_for_function(f"() => (({PAINTED})() > 0.5) === {str(shown).lower()}", polling=100)


def add_hall(service):
    area = {"id": "hall", "name": "Hall", "zones": [{"camera": "gate"}]}
    assert service.http.post("/v1/areas", json=area).is_success


def test_the_picture_goes_with_privacy_the_stream_or_the_camera(
    service, tab, mediamtx, small_clip, walkers
):
    with ExitStack() as stream:
        url = stream.enter_context(mediamtx.publishing("console-brief", small_clip))
        service.add("gate", url, fps=2)
        pages = tab("cameras/gate"), tab()
        expect_picture(pages, shown=True)
        service.http.patch("/v1/cameras/gate", json={"privacy": "no_pictures"})
        expect_picture(pages, shown=False)
        expect(pages[0].locator(".count")).to_have_text(FIGURE)
        service.http.patch("/v1/cameras/gate", json={"privacy": "off"})
        expect_picture(pages, shown=True)
    expect_picture(pages, shown=False)
    service.http.patch("/v1/cameras/gate", json={"url": walkers})
    expect_picture(pages, shown=True)
    service.http.delete("/v1/cameras/gate")
    expect_picture(pages, shown=False)
    expect(pages[0].locator("main")).to_contain_text("This camera has been deleted")


def test_blur_covers_what_moves_although_it_is_not_taken_for_a_head(
    service, tab, mediamtx, tmp_path
):
    # Rows that are all alike would be taken for a smeared picture.
    floor = np.linspace(110, 180, 256) + np.linspace(0, 60, 192)[:, None]
    frames = np.tile(floor.astype(np.uint8)[..., None], (20, 1, 1, 3))
    stripes = np.where(np.arange(40) // 4 % 2, 255, 0)[:, None]
    for number, frame in enumerate(frames):
        frame[70:110, 10 + 10 * number : 50 + 10 * number] = stripes
    clip = media.write_video(tmp_path / "hat.mp4", list(frames), fps=10)
    with mediamtx.publishing("console-hat", clip) as url:
        service.add("gate", url, fps=2, threshold=0.99)
        page = tab("cameras/gate")
        page.wait_for_function(f"() => ({BLACK})() > 0.005", polling=100)
        service.http.patch("/v1/cameras/gate", json={"privacy": "blur"})
        page.wait_for_function(f"() => ({PAINTED})() > 0.5 && ({BLACK})() === 0", polling=100)
        expect(page.locator(".count")).to_have_text("0")


@pytest.mark.usefixtures("tab")
def test_within_ten_seconds_of_losing_the_service_no_figure_is_live(service, browser, walkers):
    service.add("gate", walkers, fps=2, zones=[{"id": "all", "points": ALL}])
    add_hall(service)
    with console(browser, service, now=datetime.now(UTC)) as first:
        pages = [first]
        for path in "cameras/gate", "areas", "areas/hall":
            pages.append(first.context.new_page())
            pages[-1].goto(f"{service.url}/#/{path}")
        for page in pages:
            expect(page.locator(".count")).to_have_text(FIGURE)
        service.process.send_signal(signal.SIGSTOP)
        try:
            # The first second is a real one, for the replies that were on their way.
            first.wait_for_timeout(1000)
            first.clock.run_for(8500)
            for page in pages:
                expect(page.locator("#lost")).to_contain_text("lost the service", timeout=500)
                assert page.locator(".count").inner_text() == "\N{EN DASH}"
                assert not re.search(r"online|\d inside", page.locator("main").inner_text())
            assert first.evaluate(PAINTED) == 0
        finally:
            service.process.send_signal(signal.SIGCONT)
        for page in pages:
            expect(page.locator(".count")).to_have_text(FIGURE)
            expect(page.locator("#lost")).to_be_empty()


def test_overload_shows_on_the_pages_and_in_the_charts(service, tab, mediamtx, sample_clip):
    with mediamtx.publishing("console-heavy", sample_clip) as url:
        service.add("gate", url, name="Gate", fps=25, counter="density", privacy="no_pictures")
        add_hall(service)
        page = tab("areas/hall")
        expect(page.locator(".notice.warn")).to_contain_text("Gate: The machine is overloaded")
        page.get_by_role("link", name="Gate: Whole picture").click()
        expect(page.locator(".notice.warn")).to_contain_text("Lower “Frames a second”")
        expect(page.locator("#alerts")).to_contain_text("Gate is overloaded.")
        expect(page.locator("main")).to_contain_text("coverage was low")
        page.wait_for_function("() => [...filled].some((each) => each.includes('240, 160, 50'))")


def test_an_alerts_banner_has_names_and_the_count_now(service, tab, walkers):
    zones = [{"id": "z1", "name": "Till", "points": ALL}]
    rule = {"id": "r1", "name": "Busy", "zone": "z1", "above": 0, "for_s": 0}
    service.add("gate", walkers, name="Front", fps=2, zones=zones, alerts=[rule])
    page = tab("events")
    banner = page.locator("#alerts a", has_text="Busy")
    expect(banner).to_contain_text(re.compile(r"^Busy · Front, Till: [1-9] (person|people) now"))
    expect(page.locator("main")).to_contain_text(re.compile(r"Front, Till had \d \w+ \(Busy: over"))
    # It goes on firing while nobody is in view, as it now takes an hour to clear.
    nearly_all = {"id": "most", "points": [(0, 0), (1, 0), (1, 0.99), (0, 0.99)]}
    changes = {"alerts": [rule | {"for_s": 3600}], "masks": [nearly_all]}
    assert service.http.patch("/v1/cameras/gate", json=changes).is_success
    expect(banner).to_contain_text("0 people now")


@pytest.mark.parametrize(
    ("locale", "time", "day"),
    [("de-DE", r"\d\d:\d\d", r"\d+\. \w+\.?"), ("en-US", r"\d+:\d\d\s[AP]M", r"\w+ \d+")],
)
def test_charts_label_their_axes_in_the_browsers_locale(gate, tab, locale, time, day):
    gate()
    page = tab("cameras/gate", locale=locale)
    for text in "People", "Time", time, day:
        page.wait_for_function(
            "(text) => [...written].some((each) => each.match(`^${text}$`))", arg=text
        )


def test_zooming_into_a_chart_opens_days_into_hours_and_minutes(gate, tab):
    gate()
    page = tab("cameras/gate")
    with page.expect_response(re.compile("step=day")):
        field(page, "Period").select_option("Last 30 days")
    chart = page.locator(".u-over").first
    chart.hover()
    expect(page.locator(".u-legend .u-value").first).to_have_text(re.compile(r"^\w+ \d+, \d+$"))
    pointed = page.locator(".u-legend .u-value").first.inner_text()
    page.locator(".chart").first.press("ArrowRight")
    expect(page.locator(".u-legend .u-value").first).not_to_have_text(pointed)
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".u-legend .u-value").first).to_have_text(pointed)
    with page.expect_request(re.compile("step=hour.*&to=")):
        start, end = ({"x": x, "y": 40} for x in (200, 206 + chart.bounding_box()["width"] / 30))
        chart.drag_to(chart, source_position=start, target_position=end)
    with page.expect_request(re.compile("step=minute")):
        for _ in range(4):
            press(page, "Zoom in")
    with page.expect_request(re.compile("step=day")):
        press(page, "Reset zoom")


def test_the_console_and_the_apis_reference_work_under_a_proxys_path(service, gate, browser):
    gate()
    with under_path("/headcount", service) as url, browser.new_page() as page:
        asked, refused = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("response", lambda reply: reply.status == 404 and refused.append(reply.url))
        page.goto(url)
        page.locator("a.card", has_text="Gate").click()
        expect(page.locator("h1")).to_have_text("Gate")
        page.get_by_role("link", name="API").click()
        expect(page.get_by_text("List Cameras")).to_be_visible()
        page.goto(f"{url}docs")
        expect(page.get_by_text("List Cameras")).to_be_visible()
        page.get_by_text("/healthz", exact=True).click()
        press(page, "Try it out")
        with page.expect_response(f"{url}healthz") as reply:
            press(page, "Execute")
        assert reply.value.ok
    assert [each for each in asked if each.startswith("http") and url not in each] == []
    # That a camera has had no audit is the service's own answer, and not the proxy's.
    assert [each for each in refused if each != f"{url}v1/cameras/gate/audit"] == []
