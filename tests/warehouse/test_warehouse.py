"""What a real PostgreSQL holds after sites have written to it."""

import json
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import count

import numpy as np
import psycopg
import pytest

from headcount.history.sales import SALE, delete_sales, expire_sales
from headcount.runtime.monitor import Monitor
from headcount.status import CameraState
from headcount.warehouse.connecting import WarehouseError, connected
from headcount.warehouse.logins import add_login
from headcount.warehouse.tables import SiteTables
from headcount.warehouse.writer import WarehouseWriter
from tests.deploy.rendering import DEPLOY
from tests.rig.footfall import quarter
from tests.rig.postgres import Postgres, ask
from tests.rig.shop import CAMERAS, A, B, ok, shop_at
from tests.rig.site import Site, expire
from tests.rig.waiting import eventually

pytestmark = pytest.mark.slow

NOW, DAY_S = "2026-10-20T12:00+02:00", 86_400
HOURS = {"mon-fri": "09:00-18:00", "sat": "20:00-03:00"}
TABLES = "areas", "series", "area_quarters", "series_quarters", "sales", "checksums"


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def owner(postgres):
    ask(postgres.url, "DROP SCHEMA IF EXISTS headcount CASCADE")
    return postgres.url


def login(owner, name, *, of_site=True):
    """Logins outlast a test."""
    return add_login(owner, name, of_site=of_site, replace=True)


@contextmanager
def writing(site, url, name="berlin", moment=NOW):
    """Give a shop whose `run` lets time pass, and then takes the writer's step."""
    with shop_at(site, moment) as shop:
        stage, steps = shop.stage, []
        writer = WarehouseWriter(url, name, stage.registry, lambda *task: steps.append(task[2]))
        stage.monitor = Monitor(stage.registry, [writer])

        def run(seconds=300):
            stage.after(seconds)
            steps[0]()
            return next(writer.metrics()).samples[0].value

        shop.run = run
        yield shop


def busy(moment):
    return quarter((moment.day * moment.hour + moment.minute) % 7)


def sell(shop, day, *sales):
    """Each has a time of day, a length in seconds, transactions and an amount."""
    rows = [(shop.at(f"{day}T{at}").timestamp(), s, 0, *sums) for at, s, *sums in sales]
    shop.stage.store.history.rows.sales.change(
        "shop", lambda: {date.fromisoformat(day): np.array(rows, SALE)}
    )


def expect_equal(shop, url, name):
    """The warehouse must have the days of the site's summary, and the quarters of its history."""
    span = {"from": "2026-09-01", "to": "2026-10-28"}
    figures = "day", "in", "out", "transactions", "amount"
    days = [tuple(day[each] for each in figures) for day in shop.summary(span)["days"]]
    assert len(days) > 5
    query = """SELECT day::text, people_in, people_out, transactions, amount::float8
        FROM headcount.area_days WHERE site = %s AND day < '2026-10-28' ORDER BY day"""
    assert ask(url, query, name) == days
    for camera, *_ in A, B:
        asked = span | {"step": "quarter", "line": "door"}
        items = ok(shop.http.get(f"cameras/{camera}/history", params=asked))["items"]
        query = """SELECT people_in, people_out, observed_s FROM headcount.series_quarters
            WHERE (site, camera, kind, shape) = (%s, %s, 'line', 'door') ORDER BY start"""
        assert ask(url, query, name, camera) == [
            (each["in"], each["out"], each["observed_s"]) for each in items if each["observed_s"]
        ]


def dashboard(url):
    """Give the rows of each query, with Grafana's macros filled in."""
    board = json.loads((DEPLOY / "grafana/chain.json").read_text())
    sites = [site for (site,) in ask(url, board["templating"]["list"][1]["query"])]
    macros = {
        "${site:sqlstring}": ",".join(f"'{site}'" for site in sites),
        "$__timeFrom()": "'2026-10-11T22:00:00Z'",
        "$__timeTo()": "'2026-10-18T21:59:59Z'",
    }
    found = {}
    for panel in board["panels"]:
        for target in panel.get("targets", ()):
            sql = target["rawSql"]
            for macro, text in macros.items():
                sql = sql.replace(macro, text)
            found[panel["title"]] = ask(url, sql)
    return found


def test_two_sites_catch_up_after_the_database_stopped_midway(
    postgres, owner, tmp_path, redis_url, monkeypatch, caplog
):
    sites = {"berlin": Site(tmp_path / "1"), "bonn": Site(tmp_path / "2", redis_url)}
    urls = {name: login(owner, name) for name in (*sites, "ulm")}
    reader, upsert, calls = login(owner, "grafana", of_site=False), SiteTables._upsert, count()

    def crashing(tables, table, rows):
        upsert(tables, table, rows)
        if table == "area_quarters" and next(calls) == 1:
            postgres.stop()

    with (
        writing(sites["berlin"], urls["berlin"]) as berlin,
        writing(sites["bonn"], urls["bonn"], "bonn") as bonn,
    ):
        for shop, doors, first in (berlin, [A], "2026-10-05"), (bonn, [A, B], "2026-09-14"):
            shop.area(doors, name="Tom's \0shop; --", opening_hours=HOURS)
            for door in doors:
                shop.walk(door, first, "2026-10-20T12:00", busy)
            sell(shop, "2026-10-13", ("08:00", 0, 1, 5), ("10:07", 0, 1, 9.5), ("10:08", 0, 1, 3))
        assert berlin.run() == 1
        monkeypatch.setattr(SiteTables, "_upsert", crashing)
        assert (bonn.run(), berlin.run()) == (0, 0)
        for shop in berlin, bonn:
            shop.walk(A, "2026-10-20T12:00", "2026-10-28", busy)
            sell(shop, "2026-10-14", ("00:00", DAY_S, 40, np.nan))
            sell(shop, "2026-10-15", ("08:30", 3600, 7, 70))
            sell(shop, "2026-10-25", ("01:00", 0, 1, 20))
            assert shop.run(8 * DAY_S) == 0
        postgres.start()
        query = (
            "SELECT count(DISTINCT (start AT TIME ZONE 'UTC')::date) FROM headcount.area_quarters"
        )
        assert ask(urls["bonn"], query) == [(14,)]
        bonn.stage.doing = {"a": CameraState("online"), "b": CameraState("offline")}
        assert bonn.run(60) == 1
        expect_equal(bonn, reader, "bonn")
        week = {"bonn": bonn.summary({"from": "2026-10-12", "to": "2026-10-19"})}
    with writing(sites["berlin"], urls["berlin"], moment="2026-10-28T12:00+01:00") as berlin:
        assert berlin.run() == 1
        expect_equal(berlin, reader, "berlin")
        week["berlin"] = berlin.summary({"from": "2026-10-12", "to": "2026-10-19"})
    assert urls["bonn"].split(":")[2][:48] not in caplog.text

    ask(owner, "UPDATE headcount.sites SET seen_at = now() - interval '1h' WHERE site = 'berlin'")
    shown = dashboard(reader)
    assert all(shown.values())
    numbers = "Sites reporting", "Sites silent", "Cameras not counting"
    assert [shown[each] for each in numbers] == [[(1,)], [(2,)], [(1,)]]
    assert [site for site, _ in shown["Silent sites"]] == ["ulm", "berlin"]
    assert shown["Cameras with a fault"] == [("bonn", "Back", "offline")]
    assert [row[:6] for row in shown["Areas side by side"]] == [
        (
            site,
            "Tom's  shop; --",
            its["in"],
            round(its["typical_day"]["in"]),
            49,
            pytest.approx(its["conversion"], abs=1e-4),
        )
        for site, its in week.items()
    ]
    assert sum(row[2] for row in shown["Visitors by day"]) == sum(w["in"] for w in week.values())


@pytest.fixture
def shop(owner, tmp_path):
    """It has written a week, and sales on two days."""
    with writing(Site(tmp_path), url := login(owner, "berlin")) as shop:
        shop.url = url
        shop.area()
        shop.walk(A, "2026-10-12", "2026-10-20T12:00", busy)
        for day in "2026-10-12", "2026-10-19":
            sell(shop, day, ("08:00", 0, 1, 5), ("10:00", 0, 2, 6))
        assert shop.run() == 1
        yield shop


def test_a_site_can_neither_read_nor_write_anothers_rows(shop, owner, tmp_path, caplog):
    bonn, reader = login(owner, "bonn"), login(owner, "grafana", of_site=False)
    for table in TABLES:
        (row,), *_ = ask(reader, f"SELECT to_json(t)::text FROM headcount.{table} t")
        insert = f"""INSERT INTO headcount.{table}
            SELECT * FROM json_populate_record(NULL::headcount.{table}, %s)"""
        for url in bonn, reader:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                ask(url, insert, row)
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            ask(shop.url, f"UPDATE headcount.{table} SET site = 'bonn'")
        assert ask(bonn, f"SELECT * FROM headcount.{table}") == []
        assert ask(bonn, f"UPDATE headcount.{table} SET site = 'bonn'") == 0
    assert ask(bonn, "DELETE FROM headcount.sales") == 0
    assert ask(bonn, "UPDATE headcount.sites SET timezone = 'UTC' RETURNING site") == [("bonn",)]
    for statement in (
        "SELECT * FROM headcount.area_days",
        "INSERT INTO headcount.readers VALUES (current_user)",
        "UPDATE headcount.sites SET site = 'other'",
        "TRUNCATE headcount.sales",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            ask(bonn, statement)
    for url in bonn, owner:
        with writing(Site(tmp_path / "other"), url) as impostor:
            assert impostor.run() == 0
    assert caplog.text.count("not the login of the site berlin") == 2


def test_writing_all_again_changes_no_row(shop, owner):
    versions = [f"SELECT xmin::text, * FROM headcount.{t}_quarters" for t in ("area", "series")]
    before = [ask(owner, each) for each in (*versions, "SELECT * FROM headcount.area_days")]
    ask(owner, "DELETE FROM headcount.checksums; UPDATE headcount.sites SET seen_at = NULL")
    assert shop.run() == 1
    assert len(ask(owner, "SELECT * FROM headcount.checksums")) > 20
    assert [ask(owner, each) for each in (*versions, "SELECT * FROM headcount.area_days")] == before


def test_later_changes_to_the_past_arrive_in_the_next_round(shop, owner):
    shop.change(opening_hours=HOURS, closed_on=["2026-10-15"], name="New")
    sell(shop, "2026-10-12", ("11:00", 0, 9, 1))
    delete_sales(shop.stage.store.history.rows.sales, "shop", lambda day: day.day == 19)
    shop.run()
    expect_equal(shop, owner, "berlin")
    assert ask(owner, "SELECT name, transactions FROM headcount.areas, headcount.sales") == [
        ("New", 9)
    ]


def test_what_a_site_no_longer_has_stays(shop, owner, tmp_path):
    query = "SELECT * FROM headcount.area_days WHERE day < '2026-10-20' ORDER BY day"
    before, store = ask(owner, query), shop.stage.store
    assert len(before) == 8
    store.history.rows.note({"history_days": 3})
    expire(store, 3, 3, now_s := shop.stage.clock.wall_s())
    expire_sales(store.history.rows.sales, 0, now_s - 3 * DAY_S)
    assert shop.run(timedelta(hours=25).total_seconds()) == 1
    with writing(Site(tmp_path / "new"), shop.url) as new_machine:
        new_machine.area()
        assert new_machine.run() == 1
    assert ask(owner, query) == before


def test_a_later_format_is_left_alone(shop, owner, caplog):
    ask(owner, "UPDATE headcount.format SET version = 2")
    before = ask(owner, "SELECT * FROM headcount.sites")
    assert (shop.run(), ask(owner, "SELECT * FROM headcount.sites")) == (0, before)
    assert "its format is version 2" in caplog.text


def test_a_server_elsewhere_must_prove_its_name(postgres, owner):
    elsewhere = owner.replace("127.0.0.1", "db.example") + "?hostaddr=127.0.0.1"
    with pytest.raises(WarehouseError, match="certificate verify failed"), connected(elsewhere):
        pass
    with connected(f"{elsewhere}&sslrootcert={postgres.authority}") as connection:
        assert connection.pgconn.ssl_in_use


def test_the_commands_settings_make_a_running_service_write(
    site, owner, command, model, no_readers
):
    name = f"Ulm-{'fleet' if site.is_fleet else 'single'}"
    add = "warehouse", "add-site", name, "--warehouse-url", owner
    first, twice, anew = command(*add), command(*add), command(*add, "--new-password")
    assert "has a login already" in twice.stderr
    old, own = (dict(line.split("=") for line in r.stdout.split()) for r in (first, anew))
    with pytest.raises(psycopg.OperationalError, match="password"):
        ask(old["HEADCOUNT_WAREHOUSE_URL"], "SELECT 1")
    own = {key.removeprefix("HEADCOUNT_").lower(): value for key, value in own.items()}
    with site.running(model, cameras=CAMERAS[:1], **own) as running:
        eventually(lambda: "headcount_warehouse_up 1" in running.worker.http.get("/metrics").text)
    assert ask(owner, "SELECT site, name FROM headcount.series ORDER BY name") == [
        (name.lower(), "Front"),
        (name.lower(), "Front: Door"),
    ]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:a@hunter2@127.0.0.1:1/db",
        "postgresql://me:1/hunter2@127.0.0.1:1/db",
        "postgresql://me:hunter2%zz@127.0.0.1:1/db",
        "postgresql://me:hunter2@127.0.0.1:1/db?nonsense=hunter2",
        "postgresql://me:hunter2@127.0.0.1:1/db",
        "me:hunter2@127.0.0.1:1/db",
    ],
)
def test_an_address_that_fails_is_not_quoted(command, url):
    run = command("warehouse", "add-reader", "bi", "--warehouse-url", url)
    assert run.stderr.startswith("error: warehouse")
    assert "hunter2" not in run.stderr
