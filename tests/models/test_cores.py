import math
import os

import av
import cv2
import pytest
import torch

from headcount.bundled import SAMPLE_CLIP
from headcount.inference.loading import load_embedding
from headcount.ingest.decoding import VideoTrack
from headcount_models import cores
from headcount_models.acsiam.config import ACSiamConfig


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/pod/app", {"pod/cpu.max": "200000 100000", "pod/app/cpu.max": "max 100000"}, 2),
        ("0::/pod/app", {"pod/cpu.max": "200000 100000", "pod/app/cpu.max": "5000 10000"}, 0.5),
        ("0::/app", {"other/cpu.max": "100000 100000"}, math.inf),
        (
            "3:cpuset:/\n2:cpu,cpuacct:/docker/1f3\n0::/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "300000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            3,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
    ],
)
def test_the_quota_is_the_tightest_of_the_cgroup_and_its_parents(
    tmp_path, membership, files, quota
):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert cores.quota_cores(tmp_path) == quota


def test_a_system_without_cgroups_has_no_quota(tmp_path):
    assert cores.quota_cores(tmp_path) == math.inf


def limit(monkeypatch, mask, quota):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(mask))
    monkeypatch.setattr(cores, "quota_cores", lambda root: quota)


@pytest.mark.parametrize(
    ("mask", "quota", "usable"), [(64, 1.5, 2), (64, 0.1, 1), (2, 8, 2), (4, math.inf, 4)]
)
def test_the_mask_and_the_quota_both_limit_the_cores(monkeypatch, mask, quota, usable):
    limit(monkeypatch, mask, quota)
    assert cores.usable_cores() == usable


def test_a_small_container_on_a_large_machine_gets_small_thread_pools(monkeypatch, request):
    limit(monkeypatch, 64, 2)
    before = cv2.getNumThreads(), torch.get_num_threads()
    request.addfinalizer(lambda: (cv2.setNumThreads(before[0]), torch.set_num_threads(before[1])))
    cv2.setNumThreads(8)
    torch.set_num_threads(8)
    load_embedding("default", ACSiamConfig, "torch", "cpu")
    with av.open(SAMPLE_CLIP) as sample:
        decoding = VideoTrack(sample).stream.codec_context.thread_count
    assert (cv2.getNumThreads(), torch.get_num_threads(), decoding) == (2, 2, 2)
