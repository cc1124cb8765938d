"""Routes that take a till's export for an area, and delete its sales."""

import asyncio
from datetime import date
from typing import Annotated
from zoneinfo import ZoneInfo

import numpy as np
from fastapi import APIRouter, Query, Request, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from headcount.api.change_recording import changed_nothing
from headcount.api.dependencies import TheRegistry
from headcount.api.patching import invalid
from headcount.api.roles import needs
from headcount.api.summaries import DaysQuery
from headcount.history.sales import SalesByDay, delete_sales, merged, till_number
from headcount.runtime.errors import ConflictError
from headcount.runtime.registry import Registry
from headcount.settings.fields import Text
from headcount.tills.columns import Layout, Role
from headcount.tills.process import read_apart

router = APIRouter(prefix="/v1/areas/{area_id}/sales", tags=["sales"])


class ImportQuery(Layout):
    till: Text = Field("", description="Files of different tills add up")
    preview: bool = Field(False, description="Only tell what would be stored")
    replace: bool = Field(False, description="Also replace sales that the file does not have")


class SalesDay(BaseModel):
    day: date
    transactions: int
    amount: float | None


class Imported(BaseModel):
    rows: int
    transactions: int
    refunds: int = Field(description="They lower the amount, and are no transactions")
    amount: float | None
    days: list[SalesDay]
    header: list[str]
    columns: dict[Role, str] = Field(description="Those that were used")
    changed: bool
    replaced: int = Field(description="The stored transactions that it takes the place of")
    needs_replace: bool = Field(description="Most of those are at times that the file lacks")


@router.post(
    "",
    responses={
        409: {"description": "It needs `till` or `replace`"},
        413: {"description": "Too large"},
    },
)
@needs("admin")
async def import_sales(
    area_id: str,
    file: UploadFile,
    registry: TheRegistry,
    request: Request,
    query: Annotated[ImportQuery, Query()],
) -> Imported:
    """On each of its days, a file replaces its till's sales from its first row to its last."""
    if query.preview:
        changed_nothing(request)
    turn: asyncio.Lock = request.app.state.sales_turn
    async with turn:
        return await run_in_threadpool(_import, area_id, file, registry, query)


def _import(area_id: str, file: UploadFile, registry: Registry, query: ImportQuery) -> Imported:
    layout = Layout(**query.model_dump(include={*Layout.model_fields}))
    zone, rows = _zone(registry, area_id), registry.store.history.rows.sales
    try:
        export = read_apart(file.file, zone, layout)
    except ValueError as error:
        raise invalid(str(error), "body", "file") from None
    for sales in export.days.values():
        sales["till"] = till_number(query.till)
    outcome: dict[str, object] = {}

    def decide() -> SalesByDay:
        days, replaced, unmatched = merged(rows.get(area_id, [*export.days]), export.days)
        needs_replace = unmatched > replaced / 2
        outcome.update(changed=bool(days), replaced=replaced, needs_replace=needs_replace)
        if needs_replace and not (query.replace or query.preview):
            raise ConflictError(
                f"this would delete {unmatched:,} stored transactions that the file lacks; "
                "if it is from another till, name that as `till`, or else give `replace=true`"
            )
        return {} if query.preview else days

    rows.change(area_id, decide)
    days = [
        {
            "day": day,
            "transactions": int(sales["transactions"].sum()),
            "amount": _known(sales["amount"].sum()),
        }
        for day, sales in export.days.items()
    ]
    whole = {
        "transactions": sum(int(each["transactions"].sum()) for each in export.days.values()),
        "amount": _known(sum(each["amount"].sum() for each in export.days.values())),
    }
    return Imported.model_validate(export._asdict() | outcome | whole | {"days": days})


def _known(amount: float) -> float | None:
    return None if np.isnan(amount) else round(float(amount), 2)


@router.delete("", status_code=204)
@needs("admin")
def remove_sales(area_id: str, registry: TheRegistry, query: Annotated[DaysQuery, Query()]) -> None:
    """Delete those of all tills on the days that overlap the span."""
    if not (query.first and query.to):
        raise invalid("give both `from` and `to`", "query", "from")
    first, last = query.days(_zone(registry, area_id), registry.clock.wall_s())
    delete_sales(registry.store.history.rows.sales, area_id, lambda day: first <= day <= last)


def _zone(registry: Registry, area_id: str) -> ZoneInfo:
    return ZoneInfo(registry.areas.get(area_id).settings.timezone or registry.timezone)
