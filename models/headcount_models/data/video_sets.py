"""Readers for the published sets that label heads in video."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from headcount_models.data.labels import LabelledPicture, Labels, Split
from headcount_models.data.reading import lines, numbers, read_json, reading, whole_number

_MALL_TRAINING_FRAMES = 800
# FDST has 30 frames a second; VSCrowd is published at 5.
_FDST_CLIP_STEP = 6
_VSCROWD_VALUES = 7
VSCROWD_LABELS = ("annotations", "label_list_all")
_VSCROWD_FRAMES = ("videos", "video_ori")


def in_clips(frames: Sequence[tuple[Path, Labels]], step: int = 1) -> list[LabelledPicture]:
    """Give a video's frames their neighbours. At either end, the frame stands in for one."""

    def neighbour(index: int, own: Path) -> Path:
        return frames[index][0] if 0 <= index < len(frames) else own

    return [
        LabelledPicture(path, labels, (neighbour(i - step, path), neighbour(i + step, path)))
        for i, (path, labels) in enumerate(frames)
    ]


def read_mall(root: Path, split: Split) -> list[LabelledPicture]:
    path = root / "mall_gt.mat"
    with reading(path):
        frames = [
            (root / "frames" / f"seq_{number:06}.jpg", Labels.of_points(frame[0, 0][0]))
            for number, frame in enumerate(loadmat(str(path))["frame"][0], 1)
        ]
    cut = _MALL_TRAINING_FRAMES
    return in_clips(frames[:cut] if split == "train" else frames[cut:])


def read_fdst(root: Path, split: Split) -> list[LabelledPicture]:
    pictures = []
    for video in sorted(root.glob(f"{split}_data/*/")):
        frames = [(path.with_suffix(".jpg"), _fdst(path)) for path in sorted(video.glob("*.json"))]
        pictures += in_clips(frames, _FDST_CLIP_STEP)
    return pictures


def _fdst(path: Path) -> Labels:
    with reading(path):
        (frame,) = read_json(path).values()
        shapes = [region["shape_attributes"] for region in frame["regions"]]
        sides = [numbers(shape[key] for key in ("x", "y", "width", "height")) for shape in shapes]
    boxes = np.reshape(sides, (-1, 4))
    boxes[:, 2:] += boxes[:, :2]
    return Labels.of_boxes(boxes)


def read_vscrowd(root: Path, split: Split) -> list[LabelledPicture]:
    """Read either release. Its boxes take in the shoulders, so only the points are used."""
    videos = next((root / name for name in _VSCROWD_FRAMES if (root / name).is_dir()), root)
    pictures = []
    for path in sorted(p for name in VSCROWD_LABELS for p in root.glob(f"{name}/{split}_*.txt")):
        folder = videos / path.stem
        numbered = {int(each.stem): each for each in folder.glob("*.jpg") if each.stem.isdecimal()}
        frames = []
        for number, line in lines(path):
            first, *rest = line.split()
            with reading(path, number):
                if first.isdecimal():
                    image = numbered.get(whole_number(first), folder / f"{first}.jpg")
                    frames.append((image, _vscrowd(rest, slice(5, 7))))
                else:
                    frames.append((folder / first, _vscrowd(rest[2:], slice(4, 6))))
        pictures += in_clips(frames)
    return pictures


def _vscrowd(tokens: list[str], point: slice) -> Labels:
    if len(tokens) % _VSCROWD_VALUES:
        raise ValueError(f"expected {_VSCROWD_VALUES} values for each head")
    return Labels.of_points(np.reshape(numbers(tokens), (-1, _VSCROWD_VALUES))[:, point])
