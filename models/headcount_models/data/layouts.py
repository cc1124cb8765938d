"""Tells what kind of labelled set a path holds, and reads it."""

from collections.abc import Callable
from pathlib import Path

from headcount_models.data import built_set, still_sets, video_sets
from headcount_models.data.beside import pictures_beside
from headcount_models.data.label_files import read_label_file
from headcount_models.data.labels import LabelledPicture, Split
from headcount_models.data.motchallenge import read_sequence
from headcount_models.errors import HeadcountError

_Reader = Callable[[Path, Split], list[LabelledPicture]]

# Each layout is known by a pattern that its folder matches.
_READERS: dict[str, _Reader] = {
    built_set.INDEX: built_set.read,
    "t*_data/images": still_sets.read_shanghaitech,
    "t*_data/*/*.json": video_sets.read_fdst,
    "mall_gt.mat": video_sets.read_mall,
    "T*/*_ann.mat": still_sets.read_qnrf,
    "jsons": still_sets.read_nwpu,
    "t*/gt/[0-9]*.txt": still_sets.read_jhu,
    **{f"{name}/t*_*.txt": video_sets.read_vscrowd for name in video_sets.VSCROWD_LABELS},
    "Annotations": still_sets.read_voc,
    "seqinfo.ini": lambda root, _: read_sequence(root),
}
_OWN_LABELS = (".csv", ".xml", ".json")


def label_file_of(path: Path) -> Path | None:
    """Give the label file that `path` is or holds, or None if it is a published set."""
    if not path.is_dir():
        return path
    if _reader(path):
        return None
    files = sorted(each for each in path.glob("[!.]*") if each.suffix.lower() in _OWN_LABELS)
    if len(files) > 1:
        raise HeadcountError(f"{path}: holds both {files[0].name} and {files[1].name}; name one")
    if not files:
        raise HeadcountError(
            f"{path}: not a labelled set; expected a CSV, CVAT or Label Studio file, or the top "
            "folder of ShanghaiTech A or B, Mall, Pascal VOC, VSCrowd, FDST, UCF-QNRF, NWPU, JHU "
            "or a MOTChallenge sequence"
        )
    return files[0]


def read_pictures(path: Path, split: Split) -> list[LabelledPicture]:
    """Read one split of a set, or all of a set that has no published split."""
    reader = _reader(path)
    if reader is None:
        file = label_file_of(path) or path
        return pictures_beside(file, read_label_file(file))
    pictures = reader(path, split)
    if not pictures:
        raise HeadcountError(f"{path}: holds no labelled pictures to {split} on")
    missing = next((picture.path for picture in pictures if not picture.path.is_file()), None)
    if missing:
        raise HeadcountError(f"{missing}: this picture has labels but does not exist")
    return pictures


def _reader(root: Path) -> _Reader | None:
    return next((reader for pattern, reader in _READERS.items() if any(root.glob(pattern))), None)
