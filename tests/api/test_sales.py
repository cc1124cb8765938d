"""Sales from a till's export, and the conversion that they give, on both stores."""

import io
import random
from datetime import date, datetime

import pytest

from headcount.history.sales import by_quarter, expire_sales
from headcount.tills.columns import Layout
from headcount.tills.export import read_export
from tests.rig.footfall import quarter
from tests.rig.shop import BERLIN, NOW, WEEK, A, ok, shop_at
from tests.rig.site import SECRET, Site

CLEAN = "time,amount\n2026-10-12 09:05,12.50\n2026-10-12 14:30,1200\n2026-10-13 17:59,3\n"


@pytest.fixture
def shop(site):
    with shop_at(site, NOW) as shop:
        shop.walk(
            A,
            "2026-10-12",
            "2026-10-19",
            lambda at: None if (at.day, at.hour) == (15, 9) else quarter(1),
        )
        shop.area(opening_hours={"mon-fri": "09:00-18:00", "sat": "09:30-02:00"})
        yield shop


def send(shop, text, **query):
    return shop.http.post("areas/shop/sales", params=query, files={"file": text.encode()})


def stored(shop, name="transactions"):
    return [each[name] for each in shop.summary(WEEK)["days"]]


def read(text, **layout):
    content = text if isinstance(text, bytes) else text.encode()
    days = read_export(io.BytesIO(content), BERLIN, Layout(**layout)).days
    return [
        (f"{datetime.fromtimestamp(each['start_s'], BERLIN):%m-%d %H:%M}", *each.tolist()[-2:])
        for sales in days.values()
        for each in sales
    ]


def test_conversion_is_of_the_open_hours_of_whole_days_that_have_sales(shop):
    more = "2026-10-13 23:00,5\n2026-10-15 12:00,7\n2026-10-13 10:00,-2.50\n"
    reply = ok(send(shop, CLEAN + more))
    assert (reply["transactions"], reply["refunds"], reply["amount"]) == (5, 1, 1225)
    week = shop.summary(WEEK)
    assert stored(shop) == [2, 1, None, 1, None, None]
    assert (week["transactions"], week["amount"], week["transactions_while_closed"]) == (4, 1220, 1)
    assert (week["conversion"], week["sales_per_visitor"]) == (
        round(3 / 72, 4),
        round(1213 / 72, 2),
    )
    assert stored(shop, "conversion")[:3] == [round(2 / 36, 4), round(1 / 36, 4), None]


def test_periods_count_if_they_overlap_the_hours_and_days_count_whole(shop):
    ok(send(shop, "Date;Hour;Receipts\n17.10.2026;8;50\n17.10.2026;9;4\n18.10.2026;1;2\n"))
    ok(send(shop, "day,transactions\n2026-10-12,9\n2026-10-13,0\n"))
    assert stored(shop) == [9, 0, None, None, None, 6]
    week = shop.summary(WEEK | {"step": "hour"})
    assert week["amount"] is week["sales_per_visitor"] is week["hours"][0]["transactions"] is None


def test_a_preview_and_a_second_sending_change_nothing(shop):
    assert ok(send(shop, CLEAN, preview=True))["days"][1] == {
        "day": "2026-10-13",
        "transactions": 1,
        "amount": 3,
    }
    assert stored(shop) == [None] * 6
    assert ok(send(shop, CLEAN))["changed"]
    before = shop.summary(WEEK)
    assert not ok(send(shop, CLEAN))["changed"]
    assert send(shop, CLEAN + "soon,1\n").status_code == 422
    assert shop.summary(WEEK) == before


def test_files_that_overlap_follow_on_or_are_of_another_till(shop):
    ok(send(shop, CLEAN))
    ok(send(shop, "time,amount\n2026-10-13 17:59:30,1\n2026-10-14 10:00,1\n"))
    assert ok(send(shop, "time,amount\n2026-10-12 14:30,12\n2026-10-12 15:00,1\n"))["replaced"] == 1
    assert (stored(shop)[:3], stored(shop, "amount")[0]) == ([3, 2, 1], 25.5)
    other = "time\n2026-10-12 09:00\n2026-10-12 17:00\n"
    assert "another till" in send(shop, other).json()["detail"]
    ok(send(shop, other, till="Upstairs"))
    assert (stored(shop)[0], stored(shop, "amount")[0]) == (5, None)
    ok(send(shop, other, replace=True))
    assert stored(shop)[0] == 4
    assert shop.http.delete("areas/shop/sales").status_code == 422
    shop.http.delete("areas/shop/sales?from=2026-10-12&to=2026-10-14").raise_for_status()
    assert stored(shop)[:3] == [None, None, 1]


def with_sales(site):
    with shop_at(site, NOW) as shop:
        shop.area()
        ok(send(shop, CLEAN))
    assert sales_of(site) == [12.5, 1200, 3]
    return site


def sales_of(site):
    with site.store() as store:
        sales = store.history.rows.sales
        days = sales.get("shop", sorted(sales.checksums("shop")))
    return [amount for day in sorted(days) for amount in days[day]["amount"].tolist()]


def test_sales_are_in_a_backup(site, command, tmp_path):
    assert not command("backup", tmp_path / "backup", *with_sales(site).flags).failed
    other = Site(tmp_path / "other", site.given.get("redis_url"))
    assert not command("restore", tmp_path / "backup", *other.flags).failed
    assert sales_of(other) == [12.5, 1200, 3]


def test_sales_move_to_a_fleet(redis_url, command, tmp_path):
    single, fleet = with_sales(Site(tmp_path)), Site(tmp_path, redis_url)
    run = command("cameras", "migrate", *single.flags, *fleet.flags, HEADCOUNT_SECRET_KEY=SECRET)
    assert not run.failed, run.stderr
    assert sales_of(fleet) == [12.5, 1200, 3]


def test_sales_expire_by_the_day(shop):
    ok(send(shop, CLEAN))
    rows = shop.stage.store.history.rows.sales
    expire_sales(rows, 0, shop.at("2026-10-14T12:00").timestamp())
    assert (rows.areas(), [*rows.checksums("shop")]) == (["shop"], [date(2026, 10, 13)])
    assert by_quarter(rows.get("shop", [date(2026, 10, 13)])[date(2026, 10, 13)]).amount == [3]


def test_a_large_file_is_read_apart_and_one_over_the_limit_not_at_all(shop):
    large = "time,amount\n" + "2026-10-12 10:00:00,1.5\n" * 6000
    assert ok(send(shop, large))["amount"] == 9000
    head = {"Content-Length": str(129 << 20), "Content-Type": "multipart/form-data; boundary=x"}
    reply = shop.http.post("areas/shop/sales", content=b"", headers=head)
    assert (reply.status_code, reply.json()["detail"]) == (
        413,
        "file: is over the size limit of 128 MB",
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffUmsätze\r\n\r\nBon-Nr.;Datum;Uhrzeit;Betrag (€)\r\n1;12.10.26;9:05;12,50 €\r\n"
        "2;12.10.26;14:30;1.200,00 €\r\n;;;\r\n3;13.10.26;17:59;3,00 €\r\nSumme;;;1.215,50 €\r\n",
        'Date,Total\n10/12/2026 9:05 AM,$12.50\n10/12/2026 2:30 PM,"$1,200.00"\n'
        "10/13/2026 5:59 PM,$3\nPrinted by Ann",
        "Sales\tTimestamp\n3\t2026-10-13T15:59:00Z\n12.5\t2026-10-12T03:05-04:00\n1200\t1791808200\n",
        'date,time,amount\n"Mon, 12 Oct 2026",0905,12.5\n"October 12th, 2026",14.30,1 200\n'
        "13-Oct-26,5:59 pm,3",
        "time;amount\n46307,378472;12,5\n46307,604167;1200\n20261013T175900;3",
        "order,time,item,price\n1,12/10/2026 9:05,Tea,10\n1,12/10/2026 9:05,Caf\xe9,2.5\n"
        "2,12/10/2026 14:30,Urn,1200\n3,13/10/2026 17:59,Bun,3\n".encode("cp1252"),
    ],
)
def test_files_as_they_are_saved_give_the_same(text):
    assert read(text) == [("10-12 09:05", 1, 12.5), ("10-12 14:30", 1, 1200), ("10-13 17:59", 1, 3)]


@pytest.mark.parametrize(
    ("text", "message", "layout"),
    [
        ("time\n\n03/04/2026 10:00", "row 3: the date may have", {"date_order": "dmy"}),
        ("time;amount\n2026-04-03 10:00;1.234", "row 2: a number may have", {"decimal": "comma"}),
        ("Quand\n2026-04-03 10:00", "no header", {"time_column": "quand"}),
        (
            "time,guests\n" + "".join(f"2026-04-03 {hour}:00,1\n" for hour in (10, 11, 12)),
            "look like periods",
            {"transactions_column": "Guests"},
        ),
        ("time\n13/04/2026 10:00\n04/13/2026 10:00", "row 2 has the day first, but row 3", None),
        ("time,amount\n2026-04-03 10:00,12,50", "row 2: has more values", None),
        ("time,amount\n2026-04-03 10:00,#REF!", "row 2: '#REF!' is not a number", None),
        ("time,amount\nnonsense\n2026-04-03 10:00,1", "row 2: 'nonsense' is not a date", None),
        ("time,transactions\n2026-04-03 10:00,-1", "row 2: the transactions must", None),
        ("time\n2026-04-03 25:00", "row 2: there is no such time", None),
        ("date,time\n2026-04-03,10:00\n2026-04-03,", "row 3: has no time", None),
        ("date,count\n2026-01-01,5\n2026-02-01,5\n2026-03-01,5", "weeks or months", None),
        ("time,amount\n", "no sales", None),
        ("," * 70_000, "row 1 is over", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_unclear_is_named_and_can_be_settled(text, message, layout):
    with pytest.raises(ValueError, match=message):
        read(text)
    assert not layout or read(text, **layout)[0][:2] == ("04-03 10:00", 1)


def test_a_damaged_file_is_read_or_refused_in_words():
    chance, refusals = random.Random(1), []
    for _ in range(400):
        text = list(CLEAN)
        for _ in range(3):
            text[chance.randrange(12, len(text))] = chance.choice('0919:.,-+e"\n\0T/²٣ ')
        try:
            assert sum(count for _, count, _ in read("".join(text))) <= 6
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > 100
    assert [each for each in refusals if "row" not in each and "may span" not in each] == []
