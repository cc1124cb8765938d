"""How a job stands. It is stored with the pictures that it works on, so every worker can tell."""

import secrets
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from headcount.store.pictures import PictureSet


class Status(BaseModel):
    """A set of pictures keeps that of its last job of each kind.

    Attributes:
        start_s: The job waits until this time.
        attempts: How often it has been started.
    """

    version: Literal[1] = 1
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    arguments: dict[str, Any] = {}
    start_s: float = 0.0
    attempts: int = 0
    stage: str | None = None
    progress: float = 0.0
    result: dict[str, Any] = {}
    error: str | None = None

    @property
    def ended(self) -> bool:
        return self.state not in ("waiting", "running")

    def write(self, files: PictureSet, kind: str) -> None:
        files.write_record(f"job-{kind}", self.model_dump(mode="json"))

    @classmethod
    def read(cls, files: PictureSet, kind: str) -> Self | None:
        record = files.record(f"job-{kind}") or _unversioned(files, kind)
        return cls.model_validate(record) if record else None


def _unversioned(files: PictureSet, kind: str) -> dict[str, Any]:
    """Read the records of its own that each kind had before this format."""
    if kind == "recording" and (plan := files.record("plan")):
        ended = files.record("ended")
        how = {"state": "done" if ended else "waiting", "error": ended.get("cause")}
        return {"id": "", "arguments": plan, "start_s": files.taken_s, **how}
    if own := files.record(kind):
        how = {"state": own.get("state", "failed" if own["error"] else "done")}
        how |= {"error": own["error"], "progress": own.get("progress") or 0}
        return {"id": "", "arguments": own, "result": own, **how}
    return {}
