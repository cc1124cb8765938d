"""Routes that list the config's destinations, and send one a test."""

from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from headcount.api.dependencies import TheRegistry, part
from headcount.api.roles import needs
from headcount.delivery.delivery import Delivery
from headcount.delivery.destination import NotSentError
from headcount.delivery.outbox import failure_record
from headcount.settings.destinations import Every
from headcount.settings.fields import Identifier, Strict

TEST_PATH = "/v1/destinations/{destination_id}/test"

router = APIRouter(tags=["destinations"])
# In a fleet a worker answers these, as workers are what sends.
of_sender = APIRouter(tags=["destinations"])


class DestinationView(BaseModel):
    """It never holds the address."""

    id: str
    name: str | None
    builtin_alerts: bool
    error: str | None = Field(description="Why a message for it still waits")


class LastReport(Strict):
    area: Identifier
    every: Every


class DestinationList(BaseModel):
    items: list[DestinationView]


@router.get("/v1/destinations")
@needs("figures")
def list_destinations(registry: TheRegistry) -> DestinationList:
    stored = registry.store.outputs.read()
    return DestinationList(
        items=[
            DestinationView(
                **each.model_dump(exclude={"url"}), error=stored.get(failure_record(each.id))
            )
            for each in registry.destinations
        ]
    )


@of_sender.post(TEST_PATH, status_code=204, responses={424: {"description": "It was not taken"}})
def send_test(
    destination_id: str,
    delivery: Annotated[Delivery, part(Delivery)],
    report: LastReport | None = None,
) -> None:
    """Send a line now, or with a body an area's last report, and wait until it is taken."""
    try:
        cause = delivery.test(destination_id, (report.area, report.every) if report else None)
    except NotSentError as error:
        raise HTTPException(424, str(error)) from None
    if cause:
        raise HTTPException(424, f"only some recipients got the message: {cause}")
