"""The Reports page, on made-up history whose sums are known."""

import csv
import re
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from headcount.history.stays import Stay
from headcount.history.tally import Series
from tests.rig.browser import WATCH_CANVASES, console, enter, field, press, problem_at
from tests.rig.footfall import quarter, write_footfall
from tests.rig.servers import free_port
from tests.rig.service import Service

# It has no clock changes, and its hours begin at half past those of UTC.
ZONE = ZoneInfo("Asia/Kolkata")
_TODAY = datetime.now(ZONE).replace(hour=0, minute=0, second=0, microsecond=0)
MONDAY = _TODAY - timedelta(days=21 + _TODAY.weekday())
# The browser's clock stands on the second Wednesday.
NOW = MONDAY + timedelta(days=9, hours=14, minutes=20)


def day(number):
    return (MONDAY + timedelta(number)).date().isoformat()


def footfall(moment):
    """From 9:00 to 17:00, 2 come each quarter in the first week, and 3 in the second."""
    number, hour = (moment - MONDAY).days, moment.hour
    if (number, hour) == (3, 10):
        return None
    if (number, hour) == (5, 11):
        return quarter(10, people=9)
    came = (2 + number // 7) * (9 <= hour < 17) + (hour == 1)
    return quarter(came, coverage=0.5 if (number, hour) == (4, 15) else 1)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    write_footfall(folder, [("gate",), ("gate", "line", "door")], MONDAY, NOW, footfall)
    waiting = replace(quarter(1), stays=(Stay(90),))
    write_footfall(folder, [("gate", "zone", "till")], NOW - timedelta(1), NOW, lambda _: waiting)
    # The area is newer than its door.
    write_footfall(folder, [Series.of_area("shop")], NOW - timedelta(1), NOW, footfall)
    with Service(folder) as service:
        door = {"id": "door", "name": "=1+1", "points": [(0, 0.5), (1, 0.5)]}
        till = {"id": "till", "name": "Till", "points": [(0, 0), (1, 0), (1, 1)]}
        url = f"rtsp://127.0.0.1:{free_port()}/live"
        service.add("gate", url, name="Gate", lines=[door], zones=[till])
        area = {"id": "shop", "name": "Shop", "doors": [{"camera": "gate", "line": "door"}]}
        assert service.http.post("/v1/areas", json=area).is_success
        yield service


@contextmanager
def report(browser, shop, query):
    options = {"timezone_id": ZONE.key, "locale": "en-GB", "script": WATCH_CANVASES}
    with console(browser, shop, "add", **options) as page:
        page.clock.set_fixed_time(NOW)
        page.goto(f"{shop.url}/#/reports?{query}")
        yield page


def tile(page, label):
    return page.locator(".tile", has=page.get_by_text(label, exact=True)).locator(".count")


def grid_row(page, time):
    return page.locator(".week tr", has_text=time).locator("td")


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("subject", ["areas/shop", "cameras/gate"])
def test_a_week_has_its_total_its_busiest_hour_and_its_doubts(browser, shop, subject):
    with report(browser, shop, f"of={subject}&from={day(0)}&to={day(6)}") as page:
        expect(tile(page, "People in")).to_have_text(f"{7 * 68 - 8 + 32}‡")
        expect(tile(page, "Busiest hour")).to_have_text("11:00")
        expect(tile(page, "Busiest day")).to_contain_text("Sat")
        expect(grid_row(page, "11:00")).to_have_text(["8", "8", "8", "8", "8", "40", "8"])
        expect(grid_row(page, "10:00").nth(3)).to_have_text("\N{EN DASH}")
        expect(grid_row(page, "15:00").nth(4)).to_have_text("8‡")
        expect(page.locator(".notice.gap")).to_contain_text("Results are missing for 60 min")
        expect(page.locator(".notice.warn")).to_contain_text("Coverage was low for 60 min")
        expect(page.locator(".days tr", has_text="Thu")).to_contain_text("60 min not observed")
        assert page.evaluate("[...filled].some((each) => each.includes('240, 160, 50'))")


def test_today_is_compared_with_a_week_before_up_to_the_same_time(browser, shop):
    with report(browser, shop, "of=areas/shop&period=Today") as page:
        card = page.locator("section", has_text="Today against Wed")
        expect(card).to_contain_text(f"{4 + 21 * 3} against {4 + 21 * 2} (+46%) until 14:15")
        # A week before this day, nothing was observed.
        enter(page, {"From": day(2), "To": day(2)})
        expect(page.locator("main")).to_contain_text(re.compile("68 against .*cannot be compared"))


def test_opening_hours_bound_the_figures_and_the_csv_and_are_remembered(browser, shop):
    with report(browser, shop, f"of=areas/shop&from={day(0)}&to={day(2)}") as page:
        enter(page, {"Opens": "09:30", "Closes": "12:00"})
        field(page, "Tue").uncheck()
        expect(tile(page, "People in")).to_have_text("40")
        rows = downloaded(page, "Download CSV")
        assert (rows[0]["start"], len(rows)) == (f"{day(0)}T09:30:00+05:30", 20)
        assert sum(int(row["in"]) for row in rows) == 40
        assert "Shop" in {
            cell for row in downloaded(page, "CSV of all, by day") for cell in row.values()
        }

        page.get_by_role("link", name="Reports").click()
        expect(field(page, "Period")).to_have_value("Last 7 days")
        expect(field(page, "Opens")).to_have_value("09:30")
        # The night belongs to the day on which it began.
        enter(page, {"From": day(0), "To": day(0), "Opens": "16:00", "Closes": "02:00"})
        expect(tile(page, "People in")).to_have_text("12")
        expect(page.locator(".week tbody tr").last).to_have_text(re.compile(r"^0?1:004$"))

        field(page, "From").fill(day(1))
        expect(problem_at(page, "To")).to_contain_text("not before")
        expect(page.locator(".week")).to_be_hidden()


def test_a_report_prints_without_its_controls_and_fits_a_phone(browser, shop):
    with report(browser, shop, f"of=cameras/gate/line/door&from={day(0)}&to={day(9)}") as page:
        expect(page.locator(".days tbody tr")).to_have_count(10)
        page.emulate_media(media="print")
        expect(page.locator(":is(nav, input, select, button):visible")).to_have_count(0)
        expect(page.get_by_role("heading", name="Gate: =1+1")).to_be_visible()
        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 390, "height": 760})
        page.wait_for_function("() => document.documentElement.scrollWidth <= 390")


def test_an_area_charts_its_history_and_a_zone_the_length_of_its_visits(browser, shop):
    with console(browser, shop, "areas/shop") as page:
        field(page, "Period").select_option("Last 30 days")
        expect(page.locator("main")).to_contain_text(re.compile(r"[1-9]\d\d in, [1-9]\d\d out"))
        expect(page.locator("main")).not_to_contain_text("at once")
        page.get_by_role("link", name="Report", exact=True).click()
        expect(field(page, "Report on")).to_have_value("areas/shop")

        page.goto(f"{shop.url}/#/cameras/gate")
        field(page, "Of").select_option(label="Till")
        expect(page.get_by_text("Median")).to_be_hidden()
        field(page, "Period").select_option("Last 30 days")
        expect(page.get_by_text("Median")).to_be_visible()
