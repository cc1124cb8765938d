"""The route that lists who changed what, and who looked at stored pictures."""

from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from headcount.access.changes import Change, ChangeLog
from headcount.api.dependencies import part
from headcount.api.turns import IN_TURN

router = APIRouter(prefix="/v1/changes", tags=["access"], dependencies=[IN_TURN])


class ChangePage(BaseModel):
    """Pass `previous` as `before` for older ones."""

    items: list[Change]
    previous: int | None


@router.get("")
def list_changes(
    log: Annotated[ChangeLog, part(ChangeLog)],
    before: Annotated[int | None, Query(ge=1, lt=1 << 53)] = None,
    who: str | None = None,
    action: Annotated[str | None, Query(description="`looked` gives the looks at pictures")] = None,
    subject: Annotated[str, Query(description="Such as `cameras/door`, with all below it")] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> ChangePage:
    """Newest first. Secrets are never in it."""
    below = f"{subject.strip('/')}/".lstrip("/")
    chosen = (
        change
        for change in log.newest_first(before)
        if not who or who.lower() == change.who.lower()
        if action in (None, change.action) and f"{change.subject}/".startswith(below)
    )
    items = list(islice(chosen, limit + 1))
    return ChangePage(items=items[:limit], previous=items[-2].id if items[limit:] else None)
