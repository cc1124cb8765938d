"""What the service asks of the process that labels and fine-tunes, and what that reports back."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from headcount.store.taught import Outcome

Stage = Literal["preparing", "picking", "labelling", "training", "exporting", "scoring", "auditing"]


class Labelling(BaseModel):
    """The `teacher` is to label the frames of a camera in a folder of pictures."""

    pictures: Path
    camera: str
    teacher: Path
    cpu: bool = False


class Request(BaseModel):
    """A fine-tuning. It leaves the model folder below `work`, as `model`.

    Attributes:
        pictures, camera: Where the labelled frames are.
        origin, old: The folders of the model to start from, and of the one to compare with.
        threshold, economy: The camera's settings.
        reid, acsiam: The service's models for tracking.
        steps: By default, as many as suit the labels.
    """

    pictures: Path
    camera: str
    work: Path
    name: str
    origin: Path
    old: Path
    threshold: float | None
    economy: bool
    reid: str = "default"
    acsiam: str = "default"
    steps: int | None


class Report(BaseModel):
    """A line of the process's output. From the first with an `outcome` on, the model is whole."""

    stage: Stage = "preparing"
    progress: float = 0.0
    outcome: Outcome | None = None
    error: str | None = None


Tell = Callable[[Report], None]
