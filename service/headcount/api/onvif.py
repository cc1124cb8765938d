"""The route that asks a camera for its streams, and suggests one."""

import asyncio
import math
from typing import TYPE_CHECKING

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, ValidationError

from headcount.api.dependencies import TheAnalyser
from headcount.api.patching import invalid
from headcount.api.probe import Candidate, first_frame, is_untrusted, turn_to_probe
from headcount.api.roles import needs
from headcount.ingest.frames import Decoded
from headcount.placement.streams import detail, head_px, suggested
from headcount.runtime.analyser import Analyser
from headcount.settings.hosts import AllowedHosts
from headcount.settings.onvif import OnvifDevice
from headcount_models.errors import HeadcountError

if TYPE_CHECKING:
    from headcount.ingest.onvif import Profile

PATH = "/v1/onvif"
router = APIRouter(tags=["cameras"])

PATIENCE_S = 90
# Cameras allow only a few sessions at once.
_MAX_TRIED = 4


class Stream(BaseModel):
    name: str
    url: str
    width: int | None = Field(description="As it played, or else as the camera says")
    height: int | None
    error: str | None = Field(None, description="Why it did not play")
    head_px: float | None = Field(None, description="The median head, as the model would get it")
    suggested: bool = False


class Streams(BaseModel):
    ok: bool
    error: str | None = None
    untrusted: bool = Field(False, description="Its certificate was refused; see `tls_verify`")
    items: list[Stream] = []


def require_allowed(device: OnvifDevice, hosts: AllowedHosts) -> None:
    try:
        hosts.require(device.url)
    except HeadcountError:
        raise invalid("is not among the allowed_hosts", "body", "host") from None


@router.post(PATH, responses={429: {"description": "Too many at once"}})
@needs("admin", listed=False)
async def find_streams(device: OnvifDevice, analyser: TheAnalyser, request: Request) -> Streams:
    """Ask this one host over ONVIF, and look at a picture of each stream. Nothing is stored."""
    require_allowed(device, analyser.hosts)
    async with turn_to_probe(request):
        try:
            profiles = await run_in_threadpool(_profiles_of, device)
        except HeadcountError as error:
            untrusted = device.tls_verify and await is_untrusted(device.url)
            return Streams(ok=False, error=str(error), untrusted=untrusted)
        streams = [Stream(**each._asdict()) for each in profiles]
        # The other sources of a recorder show other scenes.
        pairs = zip(streams, profiles, strict=True)
        tried = [stream for stream, each in pairs if each.source == profiles[0].source][:_MAX_TRIED]
        frames = await asyncio.gather(*(_play(each, device, analyser.hosts) for each in tried))
        if played := [
            (stream, frame) for stream, frame in zip(tried, frames, strict=True) if frame
        ]:
            await run_in_threadpool(_suggest, played, analyser)
    return Streams(ok=True, items=streams)


def _profiles_of(device: OnvifDevice) -> "list[Profile]":
    from headcount.ingest.onvif import profiles_of

    return profiles_of(device)


async def _play(stream: Stream, device: OnvifDevice, hosts: AllowedHosts) -> Decoded | None:
    try:
        camera = Candidate(url=stream.url, **device.model_dump(exclude={"host"}))
        frame = await first_frame(camera, hosts)
    except ValidationError:
        stream.error = "its address or the login is too long for a camera"
    except HeadcountError as error:
        stream.error = str(error)
    else:
        stream.width, stream.height = frame.display.size
        return frame
    return None


def _suggest(played: list[tuple[Stream, Decoded]], analyser: Analyser) -> None:
    sizes = [frame.display.size for _, frame in played]
    largest = max(sizes, key=math.prod)
    measured_px = head_px(played[sizes.index(largest)][1], analyser.model)
    for (stream, _), size in zip(played, sizes, strict=True):
        stream.head_px = measured_px and round(measured_px * detail(size, largest), 1)
    played[sizes.index(suggested(sizes, measured_px))][0].suggested = True
