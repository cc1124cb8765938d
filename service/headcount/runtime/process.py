"""What a process of any role hands to its routes. `app.py` builds it."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TypeVar, cast

from headcount.outputs.metrics import Metrics
from headcount.runtime.analyser import Analyser
from headcount.runtime.registry import Registry
from headcount.runtime.supervisor import Supervisor
from headcount.store.pictures import PictureStore

PartT = TypeVar("PartT")


@dataclass
class Process:
    """An API process has no `analyser`, and a worker no `registry`.

    Attributes:
        pictures: A process of a fleet has them only if it was given a shared folder.
        parts: By their classes, what else routes need, such as the parts built on the analyser.
        check_store: Raises if the process cannot work with its store as it is.
        winding_down: Ends open streams and hands over cameras, before the server stops.
    """

    supervisor: Supervisor
    metrics: Metrics = field(default_factory=Metrics)
    registry: Registry | None = None
    analyser: Analyser | None = None
    pictures: PictureStore | None = None
    parts: dict[type, object] = field(default_factory=dict)
    check_store: Callable[[], None] = lambda: None
    winding_down: ExitStack = field(default_factory=ExitStack)

    def part(self, kind: type[PartT]) -> PartT:
        return cast(PartT, self.parts[kind])
