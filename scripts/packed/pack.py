"""Packs a random part of each set into one small folder, which can be moved.

python -m scripts.packed.pack OUT SET:SHARE ... [--megabytes N]
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from headcount.evaluation.staging import training_sets
from headcount.render.pictures import jpeg
from headcount_models.data import built_set
from headcount_models.data.labels import LabelledPicture, LabelledSet, read_rgb
from scripts.packed import SHARES
from scripts.shares import set_and_share

# Few crops show heads that are larger than this.
_ENOUGH_HEAD_PX = 40
_QUALITY = 75
_VALIDATION_SHARE = 0.2


def _packed(
    pictures: list[LabelledPicture], folder: Path, most_bytes: float, *, held_out: bool
) -> Iterator[LabelledPicture]:
    """Pictures for validation keep their size."""
    for number in np.random.default_rng(0).permutation(len(pictures)):
        if most_bytes <= 0:
            return
        picture, paths = pictures[number], []
        sizes = picture.labels.size[np.isfinite(picture.labels.size)]
        factor = min(_ENOUGH_HEAD_PX / np.median(sizes), 1) if len(sizes) and not held_out else 1
        for place, source in enumerate([picture.path, *(picture.neighbours or ())]):
            small = cv2.resize(read_rgb(source), None, None, factor, factor, cv2.INTER_AREA)
            paths.append(folder / f"{'held' if held_out else 'train'}-{number}-{place}.jpg")
            most_bytes -= paths[-1].write_bytes(jpeg(small, _QUALITY))
        yield replace(
            picture,
            path=paths[0],
            labels=picture.labels.scaled(factor),
            neighbours=tuple(paths[1:]) or None,
            held_out=held_out,
        )


def pack(sets: list[LabelledSet], shares: Sequence[float], out: Path, most_bytes: float) -> None:
    out.mkdir(parents=True)
    for each, share in zip(sets, shares, strict=True):
        (folder := out / each.name).mkdir()
        room = most_bytes * share / sum(shares)
        held_room = room * _VALIDATION_SHARE * bool(each.validation)
        training = _packed(each.training, folder, room - held_room, held_out=False)
        validation = _packed(each.validation, folder, held_room, held_out=True)
        built_set.write(folder, [*training, *validation])
    (out / SHARES).write_text(json.dumps({s.name: n for s, n in zip(sets, shares, strict=True)}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("sets", nargs="+", type=set_and_share, metavar="SET:SHARE")
    parser.add_argument("--megabytes", type=float, default=500, help="for the pictures")
    options = parser.parse_args()
    paths, shares = zip(*options.sets, strict=True)
    with training_sets(paths, None) as sets:
        pack(sets, shares, options.out, options.megabytes * 1e6)


if __name__ == "__main__":
    main()
