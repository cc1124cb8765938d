"""Reports, charts and events, on a made-up past whose sums are known."""

import csv
import re
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from headcount.events import new_event
from headcount.history.rollup import Series
from headcount.history.stays import Stay
from tests.rig.browser import enter, expect_accessible, field, press, problem_at, visit
from tests.rig.footfall import quarter, write_footfall
from tests.rig.servers import free_port
from tests.rig.service import Service
from tests.rig.site import Site

# It has no clock changes, and its hours begin at half past those of UTC.
ZONE = ZoneInfo("Asia/Kolkata")
_TODAY = datetime.now(ZONE).replace(hour=0, minute=0, second=0, microsecond=0)
MONDAY = _TODAY - timedelta(days=21 + _TODAY.weekday())
# The browser's clock stands on the second Wednesday.
NOW = MONDAY + timedelta(days=9, hours=14, minutes=20)
REMEMBER = """(owner) => localStorage.setItem(`headcount-opening-hours-1:${owner}`,
    '{"opens": "09:30", "closes": "12:00", "weekdays": ["mon", "wed"]}')"""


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


def write_events(folder):
    """One a minute from Monday on. The oldest is an alert, and every tenth is of another camera."""
    rule = {"alert": "full", "name": "Full", "measure": "count", "above": 5, "below": None}
    start_s = MONDAY.timestamp()
    events = [new_event(1, "alert", start_s, camera="gate", state="firing", value=9, **rule)]
    for n in range(1, 260):
        about = {"camera": "gate" if n % 10 else "yard", "status": "offline", "error": f"cause {n}"}
        events.append(new_event(n + 1, "status", start_s + 60 * n, **about))
    with Site(folder).store() as store:
        store.events.append(events, {}, {})


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    doors = [("gate",), ("gate", "line", "door"), ("yard", "line", "door")]
    write_footfall(folder, doors, MONDAY, NOW, footfall)
    waiting = replace(quarter(1), stays=(Stay(90),))
    write_footfall(folder, [("gate", "zone", "till")], NOW - timedelta(1), NOW, lambda _: waiting)
    # The area is newer than its door.
    write_footfall(folder, [Series.of_area("shop")], NOW - timedelta(1), NOW, footfall)
    write_events(folder)
    with Service(folder, "--timezone", ZONE.key) as service:
        door = {"id": "door", "name": "=1+1", "points": [(0, 0.5), (1, 0.5)]}
        till = {"id": "till", "name": "Till", "points": [(0, 0), (1, 0), (1, 1)]}
        url = f"rtsp://127.0.0.1:{free_port()}/live"
        service.add("gate", url, name="Gate", lines=[door], zones=[till])
        service.add("yard", url, name="Yard", lines=[door])
        area = {"id": "shop", "name": "Shop", "doors": [{"camera": "gate", "line": "door"}]}
        assert service.http.post("/v1/areas", json=area).is_success
        late = {"id": "late", "name": "Late", "opening_hours": {"mon-fri": "16:00-02:00"}}
        late["doors"] = [{"camera": "yard", "line": "door"}]
        assert service.http.post("/v1/areas", json=late).is_success
        yield service


@pytest.fixture
def page(shop, tab_on):
    page = tab_on(shop, "add", timezone_id=ZONE.key, locale="en-GB", now=NOW)
    page.clock.set_system_time(NOW)
    return page


def tile(page, label):
    return page.locator(".tile", has=page.get_by_text(label, exact=True)).locator(".count")


def grid_row(page, time):
    return page.locator(".week tr", has_text=time).locator("td")


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("subject", ["areas/shop", "cameras/gate"])
def test_a_week_has_its_total_its_busiest_hour_and_its_doubts(page, subject):
    visit(page, f"reports?of={subject}&from={day(0)}&to={day(6)}")
    expect(tile(page, "People in")).to_have_text(f"{7 * 68 - 8 + 32}‡")
    expect(tile(page, "Busiest hour")).to_have_text("11:00")
    expect(tile(page, "Busiest day")).to_contain_text("Sat")
    expect(grid_row(page, "11:00")).to_have_text(["8", "8", "8", "8", "8", "40", "8"])
    expect(grid_row(page, "10:00").nth(3)).to_have_text("\N{EN DASH}")
    expect(grid_row(page, "15:00").nth(4)).to_have_text("8‡")
    expect(page.locator(".notice.gap")).to_contain_text("Results are missing for 60 min")
    gap = re.compile(r"Gate(: =1\+1)?: 60 min between Thu.*10:00 and 11:00")
    expect(page.locator(".notice.gap li")).to_have_text(gap)
    expect(page.locator(".notice.warn")).to_contain_text("Coverage was low for 60 min")
    expect(page.locator(".days tr", has_text="Thu")).to_contain_text("60 min not observed")
    assert page.evaluate("[...filled].some((each) => each.includes('240, 160, 50'))")


def test_the_last_day_is_compared_with_a_week_before(page):
    visit(page, "reports?of=areas/shop&period=Yesterday")
    expect(page.locator("section", has_text="against Tue")).to_contain_text("100 against 68 (+47%)")
    expect(page.locator(".tile").first).to_contain_text("0% from 100")
    # A week before this day, nothing was observed.
    enter(page, {"From": day(2), "To": day(2)})
    expect(page.locator("main")).to_contain_text(re.compile("68 against .*cannot be compared"))
    field(page, "From").fill(day(3))
    expect(problem_at(page, "To")).to_contain_text("not before")
    expect(page.locator(".week")).to_be_hidden()


def test_reports_step_by_day_week_and_month_and_rank_the_areas(page):
    visit(page, "reports?of=areas&period=Today")
    expect(page.get_by_role("button", name="Later")).to_be_disabled()
    for button, first in (("Earlier", day(8)), ("Week", day(7)), ("Earlier", day(0))):
        press(page, button)
        expect(field(page, "From")).to_have_value(first)
    expect(page.locator(".days tbody th")).to_have_text(["1. Shop", "2. Late"])
    expect_accessible(page)
    assert [row["in"] for row in downloaded(page, "Download CSV")] == ["500", "60"]
    page.get_by_role("link", name="Late", exact=True).click()
    expect(tile(page, "People in")).to_have_text("60")
    # The night belongs to the day on which it began.
    expect(page.locator(".week tbody tr").last).to_have_text(re.compile(r"^0?1:0044444$"))
    assert len(downloaded(page, "CSV by hour")) == 50
    assert "Shop" in {row["area_name"] for row in downloaded(page, "CSV of all, by day")}
    press(page, "Month")
    expect(field(page, "From")).to_have_value(f"{day(6)[:8]}01")


def test_a_link_gives_the_same_report_on_another_day_and_in_another_browser(page, shop, tab_on):
    visit(page, "reports?of=areas/late&period=Last week")
    expect(tile(page, "People in")).to_have_text("60")
    other = tab_on(shop, "add", timezone_id="America/Denver", locale="en-GB")
    other.evaluate(REMEMBER, "areas/late")
    other.goto(page.url)
    expect(other.locator(".days tbody")).to_have_text(page.locator(".days tbody").text_content())
    visit(other, "reports?of=areas/gone")
    expect(problem_at(other, "Report on")).to_contain_text("has been deleted")
    expect(other.locator(".tile")).to_have_count(0)


@pytest.fixture
def kiosk(shop):
    area = {"id": "kiosk", "name": "Tiny", "doors": [{"camera": "gate", "line": "door"}]}
    shop.http.post("/v1/areas", json=area).raise_for_status()
    yield lambda: shop.http.get("/v1/areas/kiosk").json()
    shop.http.delete("/v1/areas/kiosk")


def test_a_browsers_hours_are_offered_for_saving_and_can_be_edited(page, kiosk):
    page.evaluate(REMEMBER, "areas/kiosk")
    visit(page, f"reports?of=areas/kiosk&from={day(0)}&to={day(2)}")
    expect(tile(page, "People in")).to_have_text("204")
    press(page, "Save these hours")
    expect(tile(page, "People in")).to_have_text("40")
    expect(page.get_by_text("This browser has")).to_be_hidden()

    visit(page, "areas/kiosk")
    press(page, "Set hours")
    enter(page, {"Sat": "10-4", "Closed day 1": "2199-12-25"})
    press(page, "Use Monday's until Friday")
    press(page, "Save hours")
    expect(page.locator(".problem", has_text="like 09:00-18:00")).to_be_visible()
    expect_accessible(page)
    field(page, "Sat").fill("10:00-16:00")
    press(page, "Save hours")
    expect(page.get_by_text("Closed on 25 Dec 2199")).to_be_visible()
    assert kiosk()["opening_hours"] == {"mon-fri": "09:30-12:00", "sat": "10:00-16:00"}


def test_sales_are_previewed_and_stored_once(page, kiosk):
    def choose(text):
        file = {"name": "till.csv", "mimeType": "text/csv", "buffer": text.encode()}
        field(page, "The till's export").set_input_files(file)

    visit(page, "areas/kiosk")
    press(page, "Upload sales")
    card = page.locator("section", has=field(page, "The till's export"))
    choose("Date;<b>Total</b>;Amount\n" + f"{day(0)} 10:00;x;1.000\n" * 17)
    expect(card).to_contain_text(re.compile("Row 2: a number may have .* “Decimal mark”"))
    field(page, "Decimal mark").select_option("comma")
    press(page, "Preview")
    expect(card).to_contain_text("17 transactions · 17,000.00 in all")
    expect_accessible(page)
    press(page, "Store sales")
    expect(card).to_contain_text("Stored 17 transactions")
    press(page, "Preview")
    expect(card).to_contain_text("stored already")
    visit(page, f"reports?of=areas/kiosk&from={day(0)}&to={day(2)}")
    expect(tile(page, "Conversion")).to_have_text("25.0%")
    expect(tile(page, "Sales per visitor")).to_have_text("250.00")


def test_a_report_prints_without_its_controls_and_fits_a_phone(page):
    visit(page, f"reports?of=cameras/gate/line/door&from={day(0)}&to={day(9)}")
    expect(page.locator(".days tbody tr")).to_have_count(10)
    page.emulate_media(media="print")
    expect(page.locator(":is(nav, input, select, button):visible")).to_have_count(0)
    expect(page.get_by_role("heading", name="Gate: =1+1")).to_be_visible()
    page.emulate_media(media="screen")
    size = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 760})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 390")
    expect_accessible(page)
    page.set_viewport_size(size)


def test_an_area_charts_its_history_and_a_zone_the_length_of_its_visits(page):
    visit(page, "areas/shop")
    field(page, "Period").select_option("Last 30 days")
    expect(page.locator("main")).to_contain_text(re.compile(r"[1-9]\d\d in, [1-9]\d\d out"))
    expect(page.locator("main")).not_to_contain_text("at once")
    page.get_by_role("link", name="Report", exact=True).click()
    expect(field(page, "Report on")).to_have_value("areas/shop")

    visit(page, "cameras/gate")
    field(page, "Of").select_option(label="Till")
    expect(page.get_by_text("Median")).to_be_hidden()
    field(page, "Period").select_option("Last 30 days")
    expect(page.get_by_text("Median")).to_be_visible()


def test_today_moves_on_at_midnight(page):
    visit(page, "reports?of=areas/shop&period=Today")
    expect(page.locator(".days tbody th")).to_contain_text(["Wed"])
    page.clock.set_system_time(MONDAY + timedelta(days=10, minutes=20))
    expect(field(page, "From")).to_have_value(day(10))
    expect(page.locator(".days tbody th")).to_contain_text(["Thu"])
    expect(page.get_by_role("heading", name="Today against Thu")).to_be_visible()


def test_a_history_chart_marks_an_outage_and_nothing_else(page):
    is_shaded = "[...filled].some((each) => each.includes('124, 138, 156'))"
    page.clock.set_system_time(MONDAY + timedelta(days=3, hours=9))
    visit(page, "cameras/gate")
    field(page, "Period").select_option("Last day")
    history = page.locator("section", has=field(page, "Period"))
    expect(history).to_contain_text(re.compile(r"\d in, \d+ out"))
    expect(history).not_to_contain_text("results are missing")
    page.evaluate("filled.clear()")
    press(page, "Zoom in")
    page.wait_for_function("() => filled.size > 0 || written.has('Time')")
    assert not page.evaluate(is_shaded)

    page.clock.set_system_time(MONDAY + timedelta(days=3, hours=13))
    press(page, "Reset zoom")
    expect(history).to_contain_text("In the grey periods, results are missing for 60 min")
    assert page.evaluate(is_shaded)


def test_old_events_are_reached_by_pages_and_by_camera_kind_and_time(page):
    visit(page, "events")
    rows = page.locator(".past .event")
    for number in range(2, 7):
        press(page, "Older")
        expect(page.locator(".past")).to_contain_text(f"Page {number}")
    expect(rows.last).to_contain_text("Gate had 9 people")
    expect(page.get_by_role("button", name="Older")).to_be_disabled()
    press(page, "Newer")
    expect(rows).to_have_count(50)

    field(page, "Show").select_option("Alerts")
    expect(rows.last).to_contain_text("Gate had 9 people")
    expect(rows.filter(has_text="Cause")).to_have_count(0)
    field(page, "Show").select_option("Everything")
    field(page, "Camera or area").select_option(label="Yard")
    enter(page, {"From": f"{day(0)}T00:15", "To": f"{day(0)}T00:35"})
    expect(rows).to_have_text([re.compile(f"Yard is offline. Cause {n}") for n in (30, 20)])
    field(page, "To").fill(f"{day(0)}T00:10")
    expect(problem_at(page, "To")).to_contain_text("after “From”")
