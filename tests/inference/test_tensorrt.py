"""What can be shown of the TensorRT back end without NVIDIA's libraries."""

import json
import subprocess
import sys

from tests.rig.media import ROOT

ONE_ENGINE = ["_run_on_acc_0"]


def test_the_pinned_wheel_takes_each_graph_whole_and_engines_are_reused(tmp_path):
    command = [sys.executable, "-m", "tests.rig.tensorrt_dry_run", tmp_path]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    built = json.loads(run.stdout.splitlines()[-1])

    assert built["shipped"] == [ONE_ENGINE] * 2
    assert built["paper"] == [ONE_ENGINE] * 2
    assert built["reid"] == built["macn"] == [ONE_ENGINE]
    assert built["acsiam"] == [ONE_ENGINE] * 3
    assert "not fully supported" in built["unconvertible"]

    assert built["again"] == []
    for change in ("first", "shape", "weights", "gpu", "library"):
        assert built[change] == [ONE_ENGINE], change
