"""Finds the video or the pictures that a label file is about."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from headcount_models.data.labels import FrameRef, LabelledPicture, Labels, is_image, number_order
from headcount_models.errors import HeadcountError

_VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov", ".avi", ".ts", ".flv", ".webm", ".m4v", ".mpg", ".wmv")
# Label Studio puts eight hexadecimal digits before an uploaded file's name.
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


class NoPicturesError(HeadcountError):
    """There is neither a video nor a picture beside the labels."""


def pictures_beside(path: Path, frames: Mapping[FrameRef, Labels]) -> list[LabelledPicture]:
    """Give a picture for each frame, in the same order.

    Names are looked for in the label file's folder and below it. Numbers are positions in the
    video or folder that shares the file's name, or else in the only one there.
    """
    images: dict[str, list[Path]] = defaultdict(list)
    if any(ref.name for ref in frames):
        for image in filter(_is_picture, path.parent.rglob("*")):
            images[image.stem.casefold()].append(image)
    named = {ref: _by_name(path, ref.name, images) if ref.name else None for ref in frames}
    found = {ref: image for ref, image in named.items() if image}
    if len(found) == len(frames):
        return [LabelledPicture(found[ref], frames[ref], own=True) for ref in frames]
    lacking = next(ref for ref in frames if ref not in found)
    numbers = [ref.number for ref in frames if ref.number is not None]
    if found or len(numbers) < len(frames):
        error = HeadcountError if found else NoPicturesError
        raise error(f"{path}: found no picture {lacking.name} in its folder or below")

    source = _source(path, folders=not lacking.name)
    numbered = zip(numbers, frames.values(), strict=True)
    if source.is_file():
        return [LabelledPicture(source, labels, frame=n, own=True) for n, labels in numbered]
    sequence = sorted(filter(_is_picture, source.iterdir()), key=number_order)
    if max(numbers) >= len(sequence):
        raise HeadcountError(
            f"{path}: labels frame {max(numbers)}, but {source} has {len(sequence)} pictures, "
            "which count from 0"
        )
    padded = [sequence[0], *sequence, sequence[-1]]
    return [
        LabelledPicture(sequence[n], labels, (padded[n], padded[n + 2]), own=True)
        for n, labels in numbered
    ]


def stem_of(name: str) -> str:
    """Reduce a picture's name, as any tool writes it, to what identifies it."""
    base = name.replace("\\", "/").rpartition("/")[2].casefold()
    return base.rpartition(".")[0] if is_image(base) else base


def _is_picture(path: Path) -> bool:
    return is_image(path.name) and not path.name.startswith(".")


def _by_name(path: Path, name: str, images: Mapping[str, list[Path]]) -> Path | None:
    stem = stem_of(name)
    options = images.get(stem) or images.get(_UPLOAD_PREFIX.sub("", stem), [])
    if len(options) > 1:
        parts = PurePosixPath(name.replace("\\", "/")).parts
        options = [each for each in options if each.parts[-len(parts) :] == parts] or options
    if len(options) > 1:
        raise HeadcountError(f"{path}: {name} could be {options[0]} or {options[1]}")
    return options[0] if options else None


def _source(path: Path, *, folders: bool) -> Path:
    entries = sorted(each for each in path.parent.iterdir() if not each.name.startswith("."))
    options = [each for each in entries if each.suffix.lower() in _VIDEO_SUFFIXES]
    if folders:
        places = [*filter(Path.is_dir, entries), path.parent]
        with_pictures = [each for each in places if any(map(_is_picture, each.iterdir()))]
        namesakes = [each for each in with_pictures if each.name == path.stem]
        options = options + namesakes or with_pictures
    options = [each for each in options if each.stem == path.stem] or options
    if not options:
        raise NoPicturesError(f"{path}: found no video or pictures beside it")
    if len(options) > 1:
        raise HeadcountError(
            f"{path}: could be about {options[0].name} or {options[1].name}; "
            "give it the same name as its video or folder"
        )
    return options[0]
