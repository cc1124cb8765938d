"""Builds the training sets, each as a folder that `headcount train --data` takes.

python -m scripts.training_set SOURCES OUT [--teacher MODEL] [--only NAME ...]

SOURCES holds the public copies that docs/training-data.md lists, each under its repository's name.
"""

import argparse
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from headcount_models.data import built_set
from scripts.training_set import (
    body_sets,
    cameras,
    cutouts,
    doorways,
    head_sets,
    look_alikes,
    missed_heads,
    poses,
    textures,
)
from scripts.training_set.teacher import Teacher

BUILDERS = {
    "hard-hats": head_sets.hard_hats,
    "crowds": head_sets.crowds,
    "sports": head_sets.sports,
    "cctv": body_sets.cctv,
    "overhead": body_sets.overhead,
    "coco": body_sets.coco,
    "poses": poses.posed,
    "photos": body_sets.photos,
    "weather": body_sets.weather,
    "tracks": body_sets.tracks,
    "bus-door": head_sets.bus_door,
    "office": head_sets.office,
    "cameras": cameras.labelled,
    "cut-outs": cutouts.walking,
    "doorways": doorways.drawn,
    "empty-scenes": look_alikes.scenes,
    "look-alikes": look_alikes.mined,
    "textures": textures.mined,
    "missed-heads": missed_heads.mined,
}


@dataclass(frozen=True)
class Job:
    sources: Path
    folder: Path
    teacher: Teacher
    rng: np.random.Generator


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--teacher", default="default", help="places heads and finds look-alikes")
    parser.add_argument("--only", nargs="+", choices=BUILDERS, default=BUILDERS)
    options = parser.parse_args()
    teacher = Teacher(options.teacher)
    for name in options.only:
        folder, rng = options.out / name, np.random.default_rng(zlib.crc32(name.encode()))
        if (folder / built_set.INDEX).exists():
            shutil.rmtree(folder)
        pictures = BUILDERS[name](Job(options.sources, folder, teacher, rng))
        built_set.write(folder, pictures)
        heads = sum(len(each.labels.xy) for each in pictures)
        print(f"{name}: {len(pictures)} pictures, {heads} heads", flush=True)


if __name__ == "__main__":
    main()
