"""A worker that falls silent loses its cameras long before its leases would run out."""

import json

import pytest

from headcount.fleet.lease import Lease, revoke
from headcount.settings.camera import CameraSettings
from headcount.status import WorkerLoad
from headcount.store.redis.states import TRUSTED_S
from tests.rig.site import Site
from tests.rig.waiting import eventually

pytestmark = pytest.mark.usefixtures("no_readers")


def test_only_a_silent_workers_cameras_and_groups_are_taken(
    tmp_path, redis_url, model, monkeypatch
):
    monkeypatch.setattr("headcount.fleet.lease.LEASE_S", 600)
    site, url = Site(tmp_path, redis_url), "rtsp://127.0.0.1:1/"
    cameras = [CameraSettings(id=name, url=url) for name in "ab"]
    cameras.append(CameraSettings(id="c", url=url, group="hall"))
    with site.store() as store:
        client = store.client
        names = [("camera", "a"), ("camera", "c"), ("group", "hall")]
        killed = [Lease(client, *name, owner="killed") for name in names]
        leaving = Lease(client, "camera", "b", owner="leaving")
        assert all(each.take() for each in (*killed, leaving))
        revoke(client, names, {"killed"})
        assert all(each.renew() for each in killed)

        load = WorkerLoad("killed", url, 9, 2, 1, 9)._asdict()
        seen = {"seen_s": client.call("TIME")[0] - TRUSTED_S, **load}
        client.call("HSET", client.key("workers"), "killed", json.dumps(seen))
        with site.running(model, cameras=cameras) as service:
            eventually(lambda: service.worker.process.analyser.cameras.keys() == {"a", "c"})
            assert not any(each.renew() for each in killed)
            assert leaving.renew()
