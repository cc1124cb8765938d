"""`serve --workers`, with real processes."""

import os
import re

import psutil
import pytest

from headcount.fleet.processes import _own_settings
from headcount.settings.server import ServerSettings
from headcount_models.errors import HeadcountError
from tests.rig.fleet import Fleet
from tests.rig.service import headcount
from tests.rig.waiting import eventually

WORKER = {"role": "worker", "redis_url": "redis://127.0.0.1:1", "workers": 2}


@pytest.mark.slow
def test_one_command_runs_workers_on_their_own_cores_replaces_one_and_takes_all_along(tmp_path):
    def started(count):
        return eventually(lambda: parent.log().count("listening on") == count, 120)

    with Fleet(tmp_path) as fleet:
        parent = fleet.start(workers=1, flags=("--workers", "2", "--capacity", "3", "--no-nvdec"))
        started(2)
        assert len({*re.findall(r"worker (\S+) takes up to 3 cameras", parent.log())}) == 2
        first, second = psutil.Process(parent.process.pid).children()
        cores = first.cpu_affinity() + second.cpu_affinity()
        assert sorted(cores) == sorted(os.sched_getaffinity(0)) or cores[0] == cores[1]
        first.kill()
        started(3)
        workers = psutil.Process(parent.process.pid).children()
        assert second in workers
        parent.process.terminate()
        assert parent.process.wait(30) == 0
        assert not any(each.is_running() for each in workers)
        assert "Traceback" not in parent.log()


@pytest.mark.slow
def test_workers_that_cannot_start_end_the_command(tmp_path):
    flags = "--role", "worker", "--redis-url", "redis://127.0.0.1:1", "--workers", "0"
    run = headcount("serve", *flags, "--model", tmp_path / "absent")
    assert run.returncode == 1
    assert "neither a model folder" in run.stderr
    assert "failed, so all stop" in run.stderr


def test_each_worker_listens_and_is_reached_on_the_next_port():
    settings = ServerSettings.load(**WORKER, port=8080, advertise_url="http://[fd00::7]:9000")
    own = _own_settings(settings, 1)
    assert (own["port"], own["advertise_url"]) == (8081, "http://[fd00::7]:9001")
    with pytest.raises(HeadcountError, match="must have the first one's port"):
        _own_settings(ServerSettings.load(**WORKER, advertise_url="http://node"), 0)


def test_a_single_process_cannot_have_workers():
    with pytest.raises(HeadcountError, match="give --role worker"):
        ServerSettings.load(workers=2)
