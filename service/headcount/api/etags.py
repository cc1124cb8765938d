"""ETags, by which a client changes something only if nobody else has since it was read."""

import hashlib
from typing import Annotated, Any

from fastapi import Header, HTTPException
from pydantic import BaseModel

from headcount.api.patching import ModelT
from headcount.settings.addresses import displayed
from headcount.settings.camera import CameraSettings

IfMatch = Annotated[str | None, Header(description="The `ETag` that the settings must still have")]
CHANGED: dict[int | str, dict[str, Any]] = {412: {"description": "It has another `ETag` by now"}}


def etag_of(settings: BaseModel) -> str:
    """Secrets are left out, since their hash would let a reader try guesses at leisure."""
    if isinstance(settings, CameraSettings):
        settings = settings.model_copy(update={"url": displayed(settings.url), "password": None})
    return f'"{hashlib.sha256(settings.model_dump_json().encode()).hexdigest()[:20]}"'


def require_match(if_match: str | None, settings: ModelT) -> ModelT:
    # A proxy that compresses replies marks their tags as weak.
    tags = {tag.strip().removeprefix("W/") for tag in (if_match or "*").split(",")}
    if not tags & {"*", etag_of(settings)}:
        raise HTTPException(412, "If-Match: someone has changed the settings; fetch them again")
    return settings
