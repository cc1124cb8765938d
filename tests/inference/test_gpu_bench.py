import numpy as np
import torch

from bench import gpu
from headcount.inference.self_check import reference_clip
from tests.rig.installed import run_with_only


def test_the_benchmark_runs_on_a_cpu_with_only_torch_numpy_and_safetensors():
    options = ["--size=352x176", "--batches=2", "--seconds=0", "--ways", "eager", "tensorrt"]
    run = run_with_only(["torch", "numpy", "safetensors"], "bench.gpu", *options)
    assert run.returncode == 0, run.stdout + run.stderr
    eager, tensorrt = (line.strip("| ").split(" | ") for line in run.stdout.splitlines()[-2:])
    assert float(eager[2]) > 0
    assert int(eager[4].split()[0]) >= 3
    assert (eager[-1], tensorrt[-1]) == ("agrees", "not run: needs a GPU")


def test_parity_counts_a_peak_that_moved_as_lost():
    right = torch.full((1, 6, 16, 16), -5.0)
    right[0, 0, 3, 3] = right[0, 0, 10, 10] = 2
    wrong = right.clone()
    wrong[0, 0, 10, 10], wrong[0, 0, 10, 13] = -5, 2
    assert gpu.parity(right, right, (32, 32)) == (2, 2, 0)
    found, clear, error = gpu.parity(wrong, right, (32, 32))
    assert (found, clear) == (1, 2)
    assert error > gpu.MAX_HEAT_ERROR


def test_its_frames_are_the_reference_clip():
    assert np.abs(np.load(gpu.CLIP)["frames"].astype(int) - reference_clip()).mean() < 1
