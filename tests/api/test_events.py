"""Pages of events, forwards and backwards."""

import random

import pytest
from fastapi.testclient import TestClient

from headcount.api.app import create_app
from headcount.events import new_event

NOON_S = 1767614400  # On 5 January 2026
_chance = random.Random(1)
EVENTS = [
    new_event(n, _chance.choice(["alert", "status"]), NOON_S + n, camera=_chance.choice("ab"))
    for n in sorted(_chance.sample(range(1, 600), 450))
]
FILTERS = {
    "": lambda _: True,
    "camera=a&type=alert": lambda e: (e["camera"], e["type"]) == ("a", "alert"),
    "from=2026-01-05T12:01Z&to=2026-01-05T12:08Z": lambda e: 60 <= e["id"] < 480,
    "camera=nobody": lambda _: False,
}


@pytest.fixture
def http(site):
    with site.staged() as stage:
        stage.store.events.append(EVENTS, {}, {})
        settings = site.settings(role="api" if site.is_fleet else "all")
        process = stage.process()
        yield TestClient(create_app(process, settings), "http://localhost")


def test_every_event_is_reached_once_by_paging_either_way(http):
    for query, is_wanted in FILTERS.items():
        route, wanted = f"/v1/events?limit=50&{query}", list(filter(is_wanted, EVENTS))
        pages = [http.get(f"{route}&order=desc").json()]
        while before := pages[-1]["previous"]:
            pages.append(http.get(f"{route}&order=desc&before={before}").json())
            assert pages[-1]["items"]
        assert [event for page in pages for event in page["items"]] == wanted[::-1]
        assert pages[0]["next"] == EVENTS[-1]["id"]

        pages = [http.get(f"{route}&after=0").json()]
        while pages[-1]["items"]:
            pages.append(http.get(f"{route}&after={pages[-1]['next']}").json())
        assert [event for page in pages for event in page["items"]] == wanted
        assert pages[-1]["next"] == EVENTS[-1]["id"]


def test_an_older_page_is_oldest_first_and_leads_both_ways(http):
    page = http.get(f"/v1/events?limit=3&before={EVENTS[10]['id']}").json()
    assert page == {"items": EVENTS[7:10], "previous": EVENTS[7]["id"], "next": EVENTS[9]["id"]}
    for query in ("before=0", "before=x", "order=up"):
        assert http.get(f"/v1/events?{query}").status_code == 422
    assert http.get(f"/v1/events?after={10**30}").json()["items"] == []
