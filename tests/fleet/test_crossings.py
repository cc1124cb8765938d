"""Outputs hear of just those crossings that are in the stored totals."""

from headcount.fleet.lease import Lease
from headcount.results import ShapeKey
from tests.rig.site import Site

DOOR = ShapeKey("line", "door")


def test_only_the_leases_holder_publishes_and_it_catches_up_after_a_lapse(tmp_path, redis_url):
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
        lapse()
        assert cross(first) == 1
        assert lease.renew()
        assert cross(first) == 3
        lapse()
        _, second = take()
        assert [cross(each) for each in (first, second, first, second)] == [3, 4, 4, 5]
