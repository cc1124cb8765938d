"""Reads sets for training and export, and writes a user's frames as the model will see them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from headcount.ingest.frames import FrameShaper
from headcount.labelled.clips import clips
from headcount.publish.pictures import jpeg
from headcount.settings.camera import AnalysisSettings
from headcount_models.data.labels import LabelledPicture, LabelledSet
from headcount_models.data.layouts import read_pictures
from headcount_models.errors import HeadcountError

_QUALITY = 95


@contextmanager
def training_sets(paths: Sequence[Path], max_side: int) -> Iterator[list[LabelledSet]]:
    """Published sets stay as they are. Frames from a label file are scaled down to `max_side`."""
    shaper = FrameShaper(AnalysisSettings(max_side=max_side))
    with TemporaryDirectory(prefix="headcount-frames-") as scratch:
        sets: list[LabelledSet] = []
        for number, path in enumerate(paths):
            pictures = read_pictures(path, "train")
            if pictures[0].own:
                pictures = _written(pictures, shaper, Path(scratch, str(number)))
            if not pictures:
                raise HeadcountError(f"{path}: none of its pictures can be used")
            name = path.resolve().name
            if any(each.name == name for each in sets):
                name = f"{name} ({number + 1})"
            sets.append(LabelledSet.split(name, pictures))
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
        written.append(LabelledPicture(paths[clip.centre], labels, neighbours, own=True))
    return written
