"""Tells which published layout a folder has, and reads its training part."""

from collections.abc import Callable
from pathlib import Path

from headcount_models.data.head_sets import read_mall, read_shanghaitech, read_voc
from headcount_models.data.labels import LabelledPicture, LabelledSet
from headcount_models.data.motchallenge import read_sequence
from headcount_models.errors import HeadcountError

# Each layout is known by one entry of its folder.
_READERS: dict[str, Callable[[Path], list[LabelledPicture]]] = {
    "train_data": lambda root: read_shanghaitech(root / "train_data"),
    "mall_gt.mat": read_mall,
    "Annotations": read_voc,
    "seqinfo.ini": read_sequence,
}


def read_set(root: Path) -> LabelledSet:
    """Read the set in `root`. Where its authors publish a test split, that stays unread."""
    if not root.is_dir():
        raise HeadcountError(f"{root}: no such folder")
    marker = next((marker for marker in _READERS if (root / marker).exists()), None)
    if marker is None:
        raise HeadcountError(
            f"{root}: not a labelled set; expected a folder with train_data (ShanghaiTech), "
            "mall_gt.mat (Mall), Annotations (Pascal VOC) or seqinfo.ini (MOTChallenge)"
        )
    pictures = _READERS[marker](root)
    if not pictures:
        raise HeadcountError(f"{root}: holds no labelled pictures")
    missing = next((picture.path for picture in pictures if not picture.path.is_file()), None)
    if missing:
        raise HeadcountError(f"{missing}: this picture has labels but does not exist")
    return LabelledSet.split(root.resolve().name, pictures)
