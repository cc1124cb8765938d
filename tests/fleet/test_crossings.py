"""Outputs hear of just those crossings that are in the stored totals."""

from unittest.mock import Mock

from headcount.fleet.lease import Lease
from headcount.fleet.workers import FleetWorkers
from headcount.results import ShapeKey
from headcount.status import CameraState
from headcount.store.protocols import UnreachableError
from headcount.store.redis.states import saving_state
from tests.rig.site import Site

DOOR = ShapeKey("line", "door")


def test_only_the_leases_holder_publishes_and_it_catches_up_after_an_outage(
    tmp_path, redis_url, monkeypatch
):
    with Site(tmp_path, redis_url).store() as store:
        client, published = store.client, []

        def take():
            lease = Lease(client, "camera", "gate")
            assert lease.take()
            return lease, store.behind(lease.held).ledger("gate")

        def cross(ledger):
            came = ledger.totals.get(DOOR, {"in": 0})["in"] + 1
            ledger.release([{"number": came}], published.extend)
            ledger.save({DOOR: {"in": came, "out": 0, "since": "0"}})
            store.publisher.drain()
            stored = store.totals.of_cameras(["gate"])[0][DOOR]["in"]
            assert [each["number"] for each in published] == list(range(1, stored + 1))
            return stored

        def lapse():
            client.call("DEL", client.key("lease", "camera", "gate"))

        lease, first = take()
        assert cross(first) == 1
        # Until another worker takes the camera, its totals are still stored.
        lapse()
        assert cross(first) == 2
        assert lease.renew()
        assert cross(first) == 3
        with monkeypatch.context() as patch:
            patch.setattr(client, "send", Mock(side_effect=UnreachableError("Redis is down")))
            first.release([{"number": 4}], published.extend)
            first.save({DOOR: {"in": 4, "out": 0, "since": "0"}})
            store.publisher.drain()
        assert (len(published), cross(first)) == (3, 5)
        lapse()
        _, second = take()
        assert [cross(each) for each in (first, second, first, second)] == [5, 6, 6, 7]


def test_a_flow_is_read_from_the_newest_result_and_not_a_round_later(tmp_path, redis_url):
    with Site(tmp_path, redis_url).store() as store:
        client = store.client
        for name in ("gate", "hall"):
            state = CameraState("online", result={"frame": 1}, watches_flow=name == "gate")
            latest = "SET", client.published.of_camera(name, "latest"), '{"frame": 2}'
            client.write([saving_state(client, name, state), latest], None)
        states = FleetWorkers(store).states(["hall", "gate"])
        assert [state.result["frame"] for state in states] == [1, 2]
