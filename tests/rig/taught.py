"""Taught models that took no training: the default one under another name."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from headcount.inference.loading import model_folder
from headcount.store.taught import FrameScore, TaughtModel, packed
from headcount_models.folder import Manifest


def renamed(name, folder):
    shutil.copytree(model_folder("default"), folder)
    replace(Manifest.read(folder), name=name).write(folder)
    return folder


def taught(name, camera="gate"):
    """Give the arguments of a store's `models.add`."""
    score = FrameScore(model=name, mae=0, right=1, false=0, missed=0)
    sizes = {"steps": 1, "trained_frames": 8, "apart_frames": 2}
    when = {"time": "2026-01-05T09:30:00.000Z", "previous": None}
    record = TaughtModel(name=name, camera=camera, old=score, new=score, **when, **sizes)
    with TemporaryDirectory() as scratch:
        return record, packed(renamed(name, Path(scratch, name)))
