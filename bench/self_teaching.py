"""Runs `headcount teach` with no labels, and scores its model against the one that it began as.

python -m bench.self_teaching DATA SETS WORK TEST...

A test is one of these. WORK keeps each model and its frames, so a stopped run goes on.

  doors[:CLIP]     each clip of doors.json, taught on itself; also doors-crowded and doors-tuning
  halves[:CLIP]    each clip of doors.json, taught on one half and scored on the other
  station          Beijing-BRT, taught on 50 training pictures
  night            Mall darkened, taught on its training frames
  day              Mall taught by day, and scored darkened
  live             a camera of the service teaches itself on the bundled clip, and counts meanwhile
"""

import argparse
import json
import resource
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench import doors, hard_views
from headcount import offline
from headcount.bundled import SAMPLE_CLIP
from headcount.inference.loading import load_model, model_folder
from headcount.teaching.offline import Teaching, teach_offline
from headcount_models.data.labels import read_rgb
from headcount_models.folder import MANIFEST
from tests.rig.service import Service
from tests.rig.waiting import eventually

FRAMES = 50
MALL_TRAINING = 800


def taught(options, name, opener, config=None, *, still=False):
    """Give the folder of the model that `teach` writes."""
    out, times = options.work / name, {}
    if (out / MANIFEST).exists():
        return str(out)
    settings, folders = offline.read_settings(config), map(model_folder, (options.model, "teacher"))
    task = Teaching(opener, name, settings, *folders, steps=options.steps, still=still)
    began = time.process_time(), time.monotonic()

    def note(report):
        times.setdefault(report.stage, round(time.process_time() - began[0]))

    outcome = teach_offline(task, out, note, tidy=False)
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"  {name}: {time.process_time() - began[0]:.0f} s of CPU in "
        f"{time.monotonic() - began[1]:.0f} s, {peak_gb:.1f} GB at most; stages began at {times}\n"
        f"    gain {outcome.gain}: {outcome.old} -> {outcome.new}\n    dark: {outcome.dark}",
        flush=True,
    )
    return str(out)


def part_of(door, start_s, end_s):
    @contextmanager
    def opener():
        with door._replace(until_s=min(end_s, door.until_s)).recording(start_s) as recording:
            yield recording

    return opener


def within(score, start_s, end_s):
    """A pair counts where its first crossing lies."""

    def kept(items):
        times = (each.time_s if hasattr(each, "time_s") else each[0].time_s for each in items)
        return [each for each, at in zip(items, times, strict=True) if start_s <= at < end_s]

    return replace(
        score, **{name: kept(getattr(score, name)) for name in ("right", "false", "missed")}
    )


def report(name, before, after):
    def described(scores):
        score, starts = doors.together(scores), len(doors.STARTS_S)
        return f"F1 {score.f1:.3f}, {(len(score.false) + len(score.missed)) / starts:.2f} mistakes"

    print(f"{name}: {described(before)} -> {described(after)}", flush=True)


def of_doors(options, listing, only, *, halves=False):
    default, totals = load_model(options.model), ([], [])
    for door in doors.listed(options.data, options.sets, listing):
        if only and door.name not in only.split(","):
            continue
        spans = {door.name: ((0, np.inf), (0, np.inf))}
        if halves:
            with door.recording(0) as recording:
                middle_s = min(recording.duration_s, door.until_s) / 2
            first, second = (0, middle_s), (middle_s, np.inf)
            spans = {f"{door.name}-first": (first, second), f"{door.name}-second": (second, first)}
        before, after = [door.score(default, start_s) for start_s in doors.STARTS_S], []
        for name, (learnt, tested) in spans.items():
            model = load_model(taught(options, name, part_of(door, *learnt), door.config))
            after += [within(door.score(model, start_s), *tested) for start_s in doors.STARTS_S]
        report(door.name, before, after)
        totals[0].extend(before), totals[1].extend(after)
    report("all of these", *totals)


def of_stills(options, name, pictures):
    settings = offline.read_settings(None)
    timing = offline.read_timing(source_fps=5)
    return taught(
        options, name, lambda: offline.open_source(pictures, settings, timing), still=True
    )


def station(options):
    root = options.sets / "Beijing-BRT-dataset"
    paths = sorted(root.glob("train/frame/*.jpg"))
    chosen = [paths[at] for at in np.linspace(0, len(paths) - 1, FRAMES).astype(int)]
    models = options.model, of_stills(options, "station", map(read_rgb, chosen))
    before, after = (hard_views.bus_station(root, model) for model in models)
    lower = 1 - after / before
    print(f"station: MAE over the mean count {before:.3f} -> {after:.3f}, {lower:.0%} lower")


def mall(options, *, dark):
    paths = sorted((options.sets / "CountNet" / "datasets" / "Mall").rglob("seq_*.jpg"))
    paths = sorted(paths, key=lambda path: path.name)[: MALL_TRAINING : MALL_TRAINING // FRAMES]
    rng, name = np.random.default_rng(1), "night" if dark else "day"
    pictures = (hard_views.darkened(p, rng) if dark else p for p in map(read_rgb, paths))
    models = options.model, of_stills(options, name, pictures)
    before, after = (hard_views.mall_at_night(options.data / "mall", model).f1 for model in models)
    print(f"{name}: F1 on Mall darkened {before:.3f} -> {after:.3f}", flush=True)


def live(options):
    camera = {"id": "gate", "url": str(SAMPLE_CLIP), "self_teaching": "suggest"}
    flags = "--teach-minutes", "0.5", *(("--teach-steps", options.steps) if options.steps else ())
    with TemporaryDirectory() as name:
        Path(name, "config.yaml").write_text(json.dumps({"cameras": [camera]}))
        given = "--config", "config.yaml", "--teacher-model", "teacher", *map(str, flags)
        with Service(Path(name), *given) as service:

            def job(kind):
                time.sleep(2)
                return service.http.get("/v1/cameras/gate/teaching").json().get(kind) or {}

            def counts():
                dropped = service.metric("headcount_frames_dropped_total", reason="overload")
                return np.array(
                    [time.monotonic(), service.metric("headcount_frames_total"), dropped]
                )

            eventually(lambda: job("labelling"), 600)
            before = counts()
            eventually(lambda: job("training").get("state", "running") != "running", 7200)
            seconds, analysed, dropped = counts() - before
            print(f"live: {job('training')} after {seconds:.0f} s")
            print(f"  the camera analysed {analysed:.0f} frames, and dropped {dropped:.0f}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in "data", "sets", "work":
        parser.add_argument(name, type=Path)
    parser.add_argument("tests", nargs="+")
    parser.add_argument("--model", default="default")
    parser.add_argument("--steps", type=int)
    options = parser.parse_args()
    for test, _, only in (each.partition(":") for each in options.tests):
        if test == "station":
            station(options)
        elif test in ("night", "day"):
            mall(options, dark=test == "night")
        elif test == "live":
            live(options)
        elif test == "halves":
            of_doors(options, "doors", only, halves=True)
        else:
            of_doors(options, test, only)


if __name__ == "__main__":
    main()
