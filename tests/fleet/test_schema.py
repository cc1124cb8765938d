"""Schemathesis finds no request to which the service replies with a fault of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.fleet import TOKEN, Fleet
from tests.rig.service import Service

CONFIG = """
[parameters]
"path.camera_id" = "cam"
"path.area_id" = "hall"
"path.group_id" = "floor"
"""


@pytest.fixture(params=["all", "api"])
def service(request, tmp_path):
    # Whatever URL it makes up, the service connects to nothing but this machine.
    flags = "--allowed-hosts", "127.0.0.1"
    if request.param == "all":
        with Service(tmp_path, *flags, token=TOKEN) as service:
            yield service
    else:
        with Fleet(tmp_path, flags=flags) as fleet:
            fleet.start(apis=1, workers=1)
            yield fleet.api


def test_no_request_gives_a_5xx(service, mediamtx, tmp_path):
    service.add("cam", mediamtx.url("small"), group="floor", fps=2)
    service.http.post("/v1/areas", json={"id": "hall", "zones": [{"camera": "cam"}]})
    service.frames("cam")
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"]
    command += ["-H", f"Authorization: Bearer {TOKEN}", "--checks", "not_a_server_error"]
    command += ["--phases", "examples,fuzzing", "--max-examples", "10", "--seed", "1"]
    command += ["--exclude-path-regex", "stream$", "--suppress-health-check", "all"]
    # Reading comes first, because a camera that was changed may rightly give 503.
    for methods in (["GET"], ["POST", "PATCH", "DELETE"]):
        only = [word for method in methods for word in ("--include-method", method)]
        run = subprocess.run([*command, *only], capture_output=True, text=True, cwd=tmp_path)
        assert run.returncode == 0, run.stdout + run.stderr
    assert "Traceback" not in service.log()
