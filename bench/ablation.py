"""Trains GNANet with more and less attention on real video, and scores 1, 3 and 5 draws.

python -m bench.ablation SETS DATA OUT [--seed N]
"""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

from bench import accuracy
from bench.command import run
from headcount_models.folder import HEAD_GRAPH, Manifest

STEPS = 600
SHARES = {
    "Mall": 40,
    "MOT20-01": 22,
    "MOT16-09": 14,
    "MOT16-11": 16,
    "KITTI-17": 4,
    "TUD-Campus": 4,
}
# The sets with small pictures, on which an export is quick.
CALIBRATION = ["Mall", "TUD-Campus"]
MODELS = {
    "no-attention": ["no-scene", "no-target", "no-temporal"],
    "target-frame": ["no-scene", "no-temporal"],
    "full": [],
}


def repeated(flag, values):
    return [part for value in values for part in (flag, value)]


def report(folder, data):
    mall = accuracy.mall(data / "mall", folder)
    tracks = [
        f"{video.stem} F1 {accuracy.bodies(video, folder).f1:.3f}"
        for video in sorted((data / "tracks").glob("*.mp4"))
    ]
    print(f"{folder.name}: mall MAE {mall.mae:.2f}, F1 {mall.f1:.3f};", *tracks, flush=True)


def with_draws(source, draws, calibration):
    folder = source.with_name(f"{source.name}-draws-{draws}")
    shutil.copytree(source, folder, dirs_exist_ok=True)
    manifest = Manifest.read(source)
    replace(manifest, config=replace(manifest.config, draws=draws)).write(folder)
    run("export", folder, *calibration)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help=f"has {', '.join(SHARES)}")
    parser.add_argument("data", type=Path, help="has mall and tracks")
    parser.add_argument("out", type=Path, help="takes the model folders; a stopped run resumes")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    data_flags = repeated("--data", [options.sets / name for name in SHARES])
    flags = [*data_flags, *repeated("--share", SHARES.values()), "--seed", options.seed]
    flags += ["--steps", STEPS, "--validate-every", STEPS, "--no-export"]
    calibration = repeated("--data", [options.sets / name for name in CALIBRATION])
    for name, variants in MODELS.items():
        folder = options.out / f"{name}-seed-{options.seed}"
        if not (folder / HEAD_GRAPH).exists():
            run("train", *flags, *repeated("--variant", variants), "--out", folder)
            run("export", folder, *calibration)
        report(folder, options.data)
    for draws in (1, 5):
        report(with_draws(folder, draws, calibration), options.data)


if __name__ == "__main__":
    main()
