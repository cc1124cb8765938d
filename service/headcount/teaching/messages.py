"""What the service asks of the process that fine-tunes, and what that reports back."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from headcount.store.taught import Outcome

Stage = Literal["preparing", "training", "exporting", "scoring", "auditing"]


class Request(BaseModel):
    """A fine-tuning. It writes only below `work`, and leaves the model folder there as `model`.

    Attributes:
        pictures, camera: Where the checked frames are.
        origin: The folder of the model to start from, and to compare with.
        threshold, economy: The camera's settings.
        reid, acsiam: The service's models for tracking.
        steps: By default, as many as there is time for.
    """

    pictures: Path
    camera: str
    work: Path
    name: str
    origin: Path
    threshold: float | None
    economy: bool
    reid: str
    acsiam: str
    steps: int | None


class Report(BaseModel):
    """A line of the process's output. From the first with an `outcome` on, the model is whole."""

    stage: Stage = "preparing"
    progress: float = 0.0
    outcome: Outcome | None = None
    error: str | None = None
