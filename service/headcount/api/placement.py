"""The route that tells what will hurt a camera's count."""

from typing import Annotated

from fastapi import APIRouter

from headcount.api.dependencies import part
from headcount.api.roles import needs
from headcount.placement.monitor import Placement, PlacementMonitor

router = APIRouter(tags=["audits"])


@router.get("/v1/cameras/{camera_id}/placement")
@needs("figures")
def check_placement(
    camera_id: str, monitor: Annotated[PlacementMonitor, part(PlacementMonitor)]
) -> Placement:
    """From the last ten minutes: each problem in plain words, and what to do about it."""
    return monitor.check(camera_id)
