"""What can be shown of the TensorRT back end without NVIDIA's libraries."""

import json

from tests.rig.installed import run_with_only, with_extra


def test_the_pinned_wheel_converts_saves_and_loads_each_graph_and_engines_are_reused(tmp_path):
    run = run_with_only(with_extra("tensorrt"), "tests.rig.tensorrt_run", tmp_path)
    assert run.returncode == 0, run.stderr
    built = json.loads(run.stdout.splitlines()[-1])

    engines = {"gnanet": 2, "paper": 2, "mmf": 1, "macn": 1, "acsiam": 3}
    models = {(case.split("-")[0], count) for case, count in built["models"].items()}
    assert models == set(engines.items()), run.stderr
    assert "not fully supported" in built["unconvertible"]

    assert "may lack free memory" in built["no memory"]
    assert built["again"] == 0
    for change in ("first", "shape", "weights", "gpu", "library"):
        assert built[change] == 1, change
