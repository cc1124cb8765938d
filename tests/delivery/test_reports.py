"""When an area's reports reach a real mail server, and what they say."""

import csv
import io
from contextlib import contextmanager

import numpy as np
import pytest

from headcount.history.sales import SALE
from headcount.settings.area import AreaSettings
from tests.rig.footfall import quarter
from tests.rig.mail import text_of
from tests.rig.shop import BERLIN, CAMERAS, A, Shop
from tests.rig.site import SetClock, Site

HOUR_S, DAY_S = 3600, 86_400
HOURS = {"mon-sat": "09:00-18:00"}


@pytest.fixture
def reporting(delivering, smtp):
    """Gives the stage of a shop at a local time. One person comes in each quarter of an hour."""

    @contextmanager
    def staged(site, moment, *reports, hours=HOURS):
        area = AreaSettings(
            id="shop",
            name="=Café",
            doors=[{"camera": "a", "line": "door"}],
            opening_hours=hours,
            reports=[{"notify": ["boss"], **each} for each in reports],
        )
        own = {"cameras": CAMERAS, "areas": [area], "timezone": BERLIN.key, "site": "berlin"}
        clock = SetClock(Shop.at(None, moment).isoformat())
        with delivering(
            site, clock, destinations=[{"id": "boss", "url": smtp.url()}], **own
        ) as stage:
            stage.shop = Shop(stage, None)
            yield stage

    return staged


def test_a_week_is_mailed_once_with_its_csv_also_across_restarts(site, smtp, reporting):
    weekly = {"every": "week"}
    with reporting(site, "2026-10-17T12:00", weekly) as stage:
        stage.shop.walk(A, "2026-10-05", "2026-10-19", lambda at: quarter(1 + (at.day == 13)))
        sold = np.array([(stage.shop.at("2026-10-13T10:00").timestamp(), 0, 0, 18, 900)], SALE)
        day = stage.shop.at("2026-10-13").date()
        stage.store.history.rows.sales.change("shop", lambda: {day: sold})
    with reporting(site, "2026-10-19T06:50", weekly) as stage:
        stage.run()
        smtp.is_busy = True
        stage.run(times=2)
    assert not smtp.mails
    smtp.is_busy = False
    for moment in "2026-10-19T07:10", "2026-10-19T07:20", "2026-10-25T23:00":
        with reporting(site, moment, weekly) as stage:
            stage.run(times=2)
        assert smtp.subjects == ["berlin: =Café, 12 Oct to 18 Oct 2026: 252 in"]
    assert {
        "Came in: 252 (+16.7% on the week before)",
        "Conversion: 25.0%",
        "Sales per visitor: 12.50",
        "Typical day: 42 in",
        "Busiest day: Tue 13 Oct, 72 in",
        "Busiest hour: Tue 13 Oct 09:00, 8 in",
        "Sat 17 Oct: 36 in",
    } <= {*text_of(smtp.mails[0]).splitlines()}
    (file,) = smtp.mails[0].iter_attachments()
    rows = list(csv.DictReader(io.StringIO(file.get_payload(decode=True).decode("utf-8-sig"))))
    assert file.get_filename() == "shop_2026-10-12_2026-10-18.csv"
    assert ([row["in"] for row in rows], rows[0]["name"]) == (["36", "72", *["36"] * 4], "'=Café")


def periods(smtp):
    return [each.partition(", ")[2].partition(":")[0] for each in smtp.subjects]


def test_missed_days_follow_in_order_and_closed_ones_are_left_out(tmp_path, smtp, reporting):
    reports = {"every": "day"}, {"every": "month"}
    with reporting(Site(tmp_path), "2026-10-01T12:00", *reports) as stage:
        stage.shop.walk(A, "2026-10-01", "2026-11-12")
    with reporting(Site(tmp_path), "2026-11-12T08:00", *reports):
        pass
    days = "Thu 5", "Fri 6", "Sat 7", "Mon 9", "Tue 10", "Wed 11"
    assert periods(smtp) == [*(f"{day} Nov 2026" for day in days), "October 2026"]


def test_a_night_is_reported_when_it_is_over_though_the_clocks_go_back(tmp_path, smtp, reporting):
    daily, night = {"every": "day", "at": "02:30"}, {"sat": "22:00-04:00"}
    with reporting(Site(tmp_path), "2026-10-24T23:00", daily, hours=night) as stage:
        stage.shop.walk(A, "2026-10-24", "2026-10-26")
        stage.run(HOUR_S - 1, times=6)
        assert not smtp.mails
        stage.run(HOUR_S, times=3)
    assert smtp.subjects == ["berlin: =Café, Sat 24 Oct 2026: 28 in"]


def test_a_gap_is_named_and_a_day_without_results_is_no_zero(tmp_path, smtp, reporting):
    with reporting(Site(tmp_path), "2026-10-12T08:00", {"every": "day"}) as stage:
        stage.shop.walk(A, "2026-10-12", "2026-10-12T16:00")
        stage.run(DAY_S, times=2)
    assert [each.partition("2026: ")[2] for each in smtp.subjects] == [
        "28 in (with a gap)",
        "not counted",
    ]
    gap = "Front: Door had no results for 120 min between Mon 12 Oct 16:00 and Mon 12 Oct 18:00."
    assert text_of(smtp.mails[0]).endswith(gap)


def test_a_pause_and_a_wrong_clock_neither_flood_nor_stop_reports(tmp_path, smtp, reporting):
    daily = {"every": "day"}
    for moment, *reports in (
        ("2026-10-06T08:00", daily),
        ("2026-10-06T09:00",),
        ("2027-10-09T08:00", daily),
        ("2026-10-13T08:00", daily),
    ):
        with reporting(Site(tmp_path), moment, *reports):
            assert not smtp.mails
    with reporting(Site(tmp_path), "2026-10-14T08:00", daily) as stage:
        stage.shop.walk(A, "2026-10-05", "2026-10-14")
        stage.delivery.test("boss", ("shop", "week"))
    assert periods(smtp) == ["Tue 13 Oct 2026", "5 Oct to 11 Oct 2026"]
