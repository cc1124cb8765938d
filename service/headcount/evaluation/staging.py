"""Reads sets for training and export, and writes their frames as the model will see them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from headcount.evaluation.clips import clips
from headcount.ingest.frames import FrameShaper
from headcount.render.pictures import jpeg
from headcount.settings.camera import AnalysisSettings
from headcount_models.data.labels import LabelledPicture, LabelledSet
from headcount_models.data.layouts import read_pictures
from headcount_models.errors import HeadcountError

_QUALITY = 95


@contextmanager
def training_sets(paths: Sequence[Path], max_side: int | None) -> Iterator[list[LabelledSet]]:
    """Scale frames from a label file, and all validation pictures, down to `max_side`.

    A published set's training pictures stay as they are, since crops come at many scales. At full
    size, one large photo of giant heads would sway the threshold for all.
    """
    shaper = FrameShaper(AnalysisSettings(max_side=max_side))
    with TemporaryDirectory(prefix="headcount-frames-") as scratch:
        sets: list[LabelledSet] = []
        for number, path in enumerate(paths):
            pictures, folder = read_pictures(path, "train"), Path(scratch, str(number))
            if pictures[0].own:
                pictures = _written(pictures, shaper, folder)
            if not pictures:
                raise HeadcountError(f"{path}: none of its pictures can be used")
            name = path.resolve().name
            if any(each.name == name for each in sets):
                name = f"{name} ({number + 1})"
            split = LabelledSet.split(name, pictures)
            if not pictures[0].own:
                split = replace(split, validation=_written(split.validation, shaper, folder))
            sets.append(split)
        yield sets


def _written(
    pictures: Sequence[LabelledPicture], shaper: FrameShaper, folder: Path
) -> list[LabelledPicture]:
    folder.mkdir()
    written = []
    for index, clip in clips(pictures):
        paths = {each: folder / f"{index}-{place}.jpg" for place, each in enumerate(clip)}
        for decoded, path in paths.items():
            frame = shaper.shape(decoded)
            path.write_bytes(jpeg(frame.picture, _QUALITY))
        labels = pictures[index].labels.scaled(1 / frame.scale[0])
        neighbours = (paths[clip.before], paths[clip.after]) if len(paths) > 1 else None
        own = pictures[index].own
        written.append(LabelledPicture(paths[clip.centre], labels, neighbours, own=own))
    return written
