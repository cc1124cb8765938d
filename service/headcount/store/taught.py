"""A taught model as it is stored: a record, and its folder in one archive."""

import io
import zipfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from headcount.settings.fields import Identifier
from headcount_models.errors import HeadcountError
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH, MANIFEST, REFERENCE, WEIGHTS

# Each takes up to 10 MB of the database or of Redis.
MAX_TAUGHT = 50
MODEL_FILES = (MANIFEST, WEIGHTS, ENCODER_GRAPH, HEAD_GRAPH, REFERENCE)

Verdict = Literal["better", "same", "mixed", "worse"]
Gain = Literal["clear", "unclear", "loss"]


class FrameScore(BaseModel):
    """How a model did on the frames that were kept apart."""

    model: str
    mae: float = Field(description="By how many people a frame's count is off, on average")
    right: int
    false: int
    missed: int


class CrossingCounts(BaseModel):
    right: int
    false: int
    missed: int


class AuditComparison(BaseModel):
    """How both models did on a tallied recording of the camera."""

    recorded: str
    old: CrossingCounts
    new: CrossingCounts


class DarkComparison(BaseModel):
    """How both models did on darkened copies of the frames that were kept apart."""

    old: FrameScore
    new: FrameScore


class Outcome(BaseModel):
    """What a fine-tuning did, and how the old model and the new one compare."""

    steps: int
    trained_frames: int
    apart_frames: int
    old: FrameScore
    new: FrameScore
    audit: AuditComparison | None = None
    dark: DarkComparison | None = None
    gain: Gain | None = Field(default=None, description="All in all, and allowing for chance")
    checked_frames: int | None = Field(default=None, description="The rest are model-labelled")

    @property
    def verdict(self) -> Verdict:
        """The new model is better only if it is worse in no figure, and the other way round."""
        gains = [self.old.mae - self.new.mae]
        compared: list[Outcome | DarkComparison | AuditComparison | None]
        compared = [self, self.dark, self.audit]
        for each in filter(None, compared):
            gains += each.old.false - each.new.false, each.old.missed - each.new.missed
        if max(gains) > 0:
            return "mixed" if min(gains) < 0 else "better"
        return "worse" if min(gains) < 0 else "same"


class TaughtModel(Outcome):
    """Its name is never used again, so a name always means the same weights."""

    version: Literal[1] = 1
    name: Identifier
    camera: str = Field(description="Where it was taught")
    time: str
    previous: str | None = Field(description="The camera's `model` when it was taught")
    previous_threshold: float | None = Field(default=None, description="Its `threshold` then")
    origin: str | None = Field(default=None, description="The `model` that it began as")
    self_taught: bool = False


def packed(folder: Path) -> bytes:
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
        for name in MODEL_FILES:
            files.write(folder / name, name)
    return archive.getvalue()


def unpack(archive: bytes, folder: Path) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            files.extractall(folder, MODEL_FILES)
    except (zipfile.BadZipFile, KeyError) as error:
        raise HeadcountError("its stored files are damaged") from error
