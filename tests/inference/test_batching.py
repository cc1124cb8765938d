"""Many cameras' frames in one batch, with the GPU back ends' code on the CPU."""

import socket
import threading
import time
from dataclasses import replace

import av
import numpy as np
import pytest

from headcount.inference.batching import infer_batch, max_batch
from headcount.inference.loading import model_folder
from headcount.inference.torch_backend import TorchBackend
from headcount.ingest.frames import Decoded, Display, Frame
from headcount.pipeline import Pipeline
from headcount.runtime.supervisor import Supervisor
from headcount.runtime.turns import take_turns
from headcount.settings.camera import AnalysisSettings
from headcount_export.fixed_graphs import Buckets
from headcount_models.gnanet.checkpoint import load_network
from tests.rig.heads import sample_clips
from tests.rig.site import Site
from tests.rig.waiting import eventually

GREY = np.full((32, 32, 3), 100, np.uint8)


def batching(model, buckets, watch):
    """`watch` hears the kind and the batch of each call of a compiled graph."""

    def compiler(module, example):
        return lambda *inputs: watch(type(module).__name__, len(inputs[0])) or module(*inputs)

    backend = TorchBackend(load_network(model_folder("default")), buckets, compiler)
    return replace(model, backend=backend, workers=1, min_area_px=0)


def frame(picture, pts_s):
    size = picture.shape[1::-1]
    source = Decoded(av.VideoFrame(*size), Display(*size), pts_s)
    return Frame(source, np.ascontiguousarray(picture), (0, 0), (1, 1))


def heads(results):
    return np.array([[head["x"], head["y"]] for each in results for head in each.result["heads"]])


def test_cameras_of_mixed_sizes_and_states_get_what_they_would_alone(model):
    calls = []
    model = batching(model, Buckets(((352, 176),), (1, 4)), lambda *call: calls.append(call))
    wide, narrow = (sample_clips((slice(96, 270), slice(340, right))) for right in (690, 500))
    # The third camera has a gap in its clip, and the last one a size that is not compiled.
    steps_s = 0.2, 0.2, 2.0, 0.2
    cameras = [
        [frame(picture, number * step_s) for number, picture in enumerate(clip)]
        for clip, step_s in zip([*wide, narrow[1]], steps_s, strict=True)
    ]
    pipelines = [Pipeline("cam", model, AnalysisSettings()) for _ in cameras]
    together = [[] for _ in cameras]
    for frames in zip(*cameras, strict=True):
        jobs = list(map(Pipeline.prepare, pipelines, frames))
        for place, inferred in enumerate(infer_batch(model, jobs)):
            together[place] += pipelines[place].finish(jobs[place], inferred)
    assert [batch for _, batch in calls] == [4] * 5

    for frames, results in zip(cameras, together, strict=True):
        alone = Pipeline("cam", model, AnalysisSettings())
        wanted = heads([result for each in frames for result in alone.push(each)])
        assert heads(results) == pytest.approx(wanted, abs=0.11)
    assert sum(len(heads(results)) for results in together) >= 12


def test_seventy_frames_run_as_a_batch_of_64_and_one_of_8(model):
    batches = []
    assert max_batch(model) == 1
    model = batching(model, Buckets(((32, 32),)), lambda kind, batch: batches.append(batch))
    jobs = [Pipeline("cam", model, AnalysisSettings()).prepare(frame(GREY, 0)) for _ in range(70)]
    assert len(infer_batch(model, jobs)) == 70
    assert (max_batch(model), batches) == (64, [64, 8])


def test_a_frame_that_fails_its_batch_costs_no_other_camera_its_result(model):
    model, outcomes = batching(model, Buckets(((32, 32),)), lambda *call: None), []

    def turn(picture):
        job = Pipeline("cam", model, AnalysisSettings()).prepare(frame(GREY, 0))
        try:
            yield model, job._replace(frame=frame(picture, 0))
            outcomes.append("inferred")
        except RuntimeError:
            outcomes.append("failed")

    turns = [turn(GREY), turn(GREY[..., :2]), (job for job in []), turn(GREY)]
    take_turns(Supervisor().task("inference"), turns)
    assert outcomes == ["inferred", "failed", "inferred"]


def test_only_cameras_of_one_model_share_a_batch(model):
    batches, buckets = [], Buckets(((32, 32),), (1, 2))
    one = batching(model, buckets, lambda kind, batch: batches.append(("one", batch)))
    other = batching(model, buckets, lambda kind, batch: batches.append(("other", batch)))

    def turn(own):
        yield own, Pipeline("cam", own, AnalysisSettings()).prepare(frame(GREY, 0))

    take_turns(Supervisor().task("inference"), [turn(one), turn(other), turn(one)])
    assert batches == [("one", 2), ("other", 1)]


def test_one_thread_of_the_service_serves_many_cameras_in_a_batch(model, tmp_path, request):
    calls, release = [], threading.Event()
    request.addfinalizer(release.set)
    model = batching(model, Buckets(((32, 32),)), lambda *call: calls.append(call) or wait())
    names = [f"cam{number}" for number in range(9)]

    def wait():
        assert release.wait(60)

    def offer(name, pts_s):
        connection = site.running(name)._connection
        noise = np.random.default_rng(round(pts_s * 10)).integers(0, 255, GREY.shape, np.uint8)
        stored = av.VideoFrame.from_ndarray(noise, "rgb24")
        connection.on_video()
        connection.on_frame(Decoded(stored, Display(32, 32), pts_s, arrival_s=time.time()))

    with socket.create_server(("127.0.0.1", 0)) as silent, Site(tmp_path).running(model) as site:
        for name in names:
            site.add(name, f"rtsp://127.0.0.1:{silent.getsockname()[1]}/")
        scheduler = site.running(names[0])._shared.scheduler
        for pts_s in (0, 0.2):
            calls.clear()
            release.clear()
            # The first camera holds the thread up while the other eight queue.
            offer(names[0], pts_s)
            eventually(lambda: calls)
            for name in names[1:]:
                offer(name, pts_s)
            release.set()
            eventually(lambda: not (scheduler._waiting or scheduler._busy))
        assert [batch for _, batch in calls] == [1, 1, 8, 8]
        assert [len(site.results(name)) for name in names] == [1] * 9
