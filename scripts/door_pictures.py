"""Makes the pictures of docs/door.md, by following that guide: `python -m scripts.door_pictures`.

The console and the service are real. The camera shows a drawing, and the history is made up.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from playwright.sync_api import expect

from scripts.door_drawings import entrance, mounting
from tests.rig import media
from tests.rig.browser import chromium, click_on_picture, console, enter, field, press
from tests.rig.footfall import quarter, write_footfall
from tests.rig.servers import MediaServer
from tests.rig.service import Service

OUT = Path(__file__).parents[1] / "docs/door"
LINE = [(0.09, 0.55), (0.91, 0.55)]
_MIDNIGHT = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
SATURDAY = _MIDNIGHT - timedelta(days=2 + _MIDNIGHT.weekday())


def decoded(png):
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)


def save(name, png):
    cv2.imwrite(str(OUT / f"{name}.webp"), decoded(png), [cv2.IMWRITE_WEBP_QUALITY, 80])


def clip_of_the_entrance(browser, path):
    with browser.new_page(viewport={"width": 640, "height": 400}) as page:
        page.set_content(f'<body style="margin: 0">{entrance()}')
        picture = decoded(page.screenshot())[..., ::-1]
    # A stream that never changes would be taken for a frozen one.
    noise = np.random.default_rng(0).integers(-3, 4, (20, *picture.shape))
    return media.write_video(path, list((picture + noise).clip(0, 255).astype(np.uint8)), fps=10)


def shoppers(moment):
    """The shop is busy at lunch and after work, and on Saturdays all day."""
    hour, saturday = moment.hour + moment.minute / 60, moment.weekday() == 5
    rush = sum(np.exp(-(((hour - peak) / 1.3) ** 2)) for peak in (12.5, 17))
    rate = (3 + 5 * rush + 4 * saturday) * (9 <= hour < 19)
    came = int(np.random.default_rng(int(moment.timestamp())).poisson(rate))
    return quarter(came, people=came // 2)


def follow_the_guide(page, service, url):
    enter(page, {"Name": "Front door", "Address": url})
    page.get_by_text("More settings").click()
    field(page, "Id").fill("front")
    page.get_by_text("More settings").click()
    press(page, "Test connection")
    expect(page.get_by_text("Connected")).to_be_visible()
    save("add", page.locator("main .card").screenshot())
    press(page, "Add")

    expect(page.locator("h1")).to_have_text("Front door")
    # A busy machine must keep up, or there would be no picture.
    service.http.patch("/v1/cameras/front", json={"fps": 1, "max_side": 128})
    page.wait_for_selector("canvas[data-frame]")
    press(page, "Draw line")
    click_on_picture(page, LINE)
    field(page, "Name").fill("Entrance")
    page.wait_for_selector("canvas[data-frame]")
    save("line", page.locator(".stage").screenshot())
    press(page, "Save")
    expect(page.locator(".entry")).to_be_visible()
    # The line gets the id that the made-up history has.
    (line,) = service.camera("front")["lines"]
    service.http.patch("/v1/cameras/front", json={"lines": [line | {"id": "entrance"}]})

    page.get_by_role("link", name="Areas").click()
    enter(page, {"Area name": "Shop", "Reset daily at": "04:00", "Id": "shop"})
    field(page, "Entrance").select_option("in")
    save("area", page.locator("main .card").screenshot())
    press(page, "Add area")
    expect(page.locator("h1")).to_have_text("Shop")


def read_the_report(page):
    press(page, "Set hours")
    enter(page, dict.fromkeys(("Mon", "Tue", "Wed", "Thu", "Fri", "Sat"), "09:00-19:00"))
    press(page, "Save hours")
    expect(page.locator("main")).to_contain_text("Mon\N{EN DASH}Sat")
    page.get_by_role("link", name="Reports").click()
    first, last = (day.date().isoformat() for day in (SATURDAY - timedelta(5), SATURDAY))
    enter(page, {"From": first, "To": last})
    expect(page.locator(".week tbody tr")).to_have_count(10)
    field(page, "To").blur()
    grid = page.locator(".columns").bounding_box()
    top = page.locator(".controls").bounding_box()["y"] - 8
    part = {"x": 0, "y": top, "width": 1040, "height": grid["y"] + grid["height"] + 8 - top}
    save("report", page.screenshot(clip=part, full_page=True))


def main():
    (OUT / "mounting.svg").write_text(mounting())
    look = {"viewport": {"width": 1040, "height": 900}, "locale": "en-GB", "timezone_id": "UTC"}
    with TemporaryDirectory() as scratch, chromium() as browser:
        clip = clip_of_the_entrance(browser, (folder := Path(scratch)) / "entrance.mp4")
        series = [("front", "line", "entrance")]
        write_footfall(folder, series, SATURDAY - timedelta(14), _MIDNIGHT, shoppers)
        with (
            MediaServer(folder) as server,
            server.publishing("stream", clip) as url,
            Service(folder) as service,
            console(browser, service, "add", **look) as page,
        ):
            follow_the_guide(page, service, url)
            read_the_report(page)


if __name__ == "__main__":
    main()
