"""The route that gives what a camera kept of an alert."""

from fastapi import APIRouter
from pydantic import Field

from headcount.api.pictures import ItsSettings, ThePictures
from headcount.api.roles import needs
from headcount.incidents.incident import KIND, Incident, find
from headcount.runtime.errors import UnknownError
from headcount.store.pictures import MAX_SETS

router = APIRouter(tags=["stored pictures"])


class IncidentView(Incident):
    id: str = Field(description="That of its pictures, in `/v1/cameras/{camera_id}/pictures`")
    expires: str | None


@router.get("/v1/cameras/{camera_id}/incidents/{event_id}")
@needs("viewer")
def get_incident(event_id: int, camera: ItsSettings, pictures: ThePictures) -> IncidentView:
    """The frames from around an alert whose rule has `keep_pictures`. It grows for 10 seconds."""
    if found := find(pictures, camera.id, event_id):
        files, incident = found
        return IncidentView(**dict(incident), id=files.id, expires=files.expires)
    if len(pictures.sets(camera.id, KIND)) >= MAX_SETS:
        raise UnknownError(f"the camera has {MAX_SETS} incidents, and keeps no more; delete some")
    raise UnknownError(
        "no pictures are kept of this event; they may have expired or been deleted, "
        "or the camera gave none, or there was no room"
    )
