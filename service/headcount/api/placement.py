"""The route that tells what will hurt a camera's count."""

from typing import Annotated

from fastapi import APIRouter

from headcount.api.dependencies import part
from headcount.placement.checks import Checks, Placement

router = APIRouter(tags=["audits"])


@router.get("/v1/cameras/{camera_id}/placement")
def check_placement(camera_id: str, checks: Annotated[Checks, part(Checks)]) -> Placement:
    """From the last ten minutes: each problem in plain words, and what to do about it."""
    return checks.check(camera_id)
