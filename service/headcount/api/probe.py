"""Routes that try a camera's connection without storing anything."""

import asyncio
import ssl
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from headcount.api.cameras import allowed, edited, view_of
from headcount.api.dependencies import TheAnalyser, TheCamera, TheSettings
from headcount.api.patching import invalid
from headcount.api.roles import needs
from headcount.ingest.certificates import handshake_error
from headcount.ingest.frames import Decoded
from headcount.ingest.streams import NO_PICTURES
from headcount.runtime.connection import Connection
from headcount.runtime.errors import ConflictError
from headcount.settings.addresses import MASK, split_url
from headcount.settings.camera import NetworkCamera
from headcount.settings.fields import Identifier
from headcount.settings.hosts import AllowedHosts
from headcount_models.errors import HeadcountError

PATH = "/v1/probe"
STORED_PATH = "/v1/cameras/{camera_id}/probe"
router = APIRouter(tags=["cameras"])
# It needs the registry, which a worker lacks.
of_stored = APIRouter(tags=["cameras"])

MAX_AT_ONCE = 8
_POLL_S = 0.05
# Longer than the 20 s that some cameras leave between key frames.
PATIENCE_S = 25


class Candidate(NetworkCamera):
    id: Identifier = "probe"


class Outcome(BaseModel):
    ok: bool
    error: str | None = None
    width: int | None = None
    height: int | None = None
    untrusted: bool = Field(False, description="Its certificate was refused; see `tls_verify`")


@router.post(PATH, responses={429: {"description": "Too many at once"}})
@needs("admin", listed=False)
async def probe(camera: Candidate, analyser: TheAnalyser, request: Request) -> Outcome:
    """Connect and wait for one picture. `error` names what is wrong, as a camera's status does."""
    allowed(camera, analyser.hosts)
    async with turn_to_probe(request):
        try:
            shown = (await first_frame(camera, analyser.hosts)).display.adjusted(camera)
        except HeadcountError as error:
            untrusted = camera.tls_verify and await is_untrusted(camera.url)
            return Outcome(ok=False, error=str(error), untrusted=untrusted)
    return Outcome(ok=True, width=shown.width, height=shown.height)


def turn_to_probe(request: Request) -> asyncio.Semaphore:
    turns: asyncio.Semaphore = request.app.state.probes
    if turns.locked():
        raise HTTPException(429, f"at most {MAX_AT_ONCE} connections are tried at once")
    return turns


async def first_frame(camera: Candidate, hosts: AllowedHosts) -> Decoded:
    seen: list[Decoded] = []
    connection = Connection(
        camera, lambda _, frame: seen.append(frame), lambda _: None, None, hosts
    )
    connection.reader.start()
    try:
        for _ in range(round(PATIENCE_S / _POLL_S)):
            if seen:
                return seen[0]
            if error := connection.health().error:
                raise HeadcountError(error)
            await asyncio.sleep(_POLL_S)
    finally:
        connection.close()
    raise HeadcountError(NO_PICTURES)


async def is_untrusted(url: str) -> bool:
    return isinstance(await run_in_threadpool(handshake_error, url), ssl.SSLCertVerificationError)


def _changed(
    stored: TheCamera,
    changes: Annotated[dict[str, Any], Body(examples=[{"url": "rtsp://camera.example/sub"}])],
    service: TheSettings,
) -> Candidate:
    """A stored camera with the changes of a PATCH. Its password goes to no new place unasked."""
    before = stored.settings
    if stored.read_only:
        raise ConflictError(f"camera {before.id} is read-only: it comes from the config file")
    camera = edited(before, changes, view_of(stored), service.allowed_hosts)
    old, new = split_url(before.url), split_url(camera.url)
    loses_tls = old.scheme.endswith("s") and not new.scheme.endswith("s")
    in_url = old.password and new.password and "@" not in str(changes.get("url"))
    is_kept = in_url or (before.password and "password" not in changes)
    is_asked = f"://{MASK}@" in str(changes.get("url"))
    if is_kept and not is_asked and (loses_tls or old.hostname != new.hostname):
        raise invalid(
            "the stored one goes to another host, or without TLS, only if you ask; "
            f"give it again, or put {MASK}@ before the host",
            "body",
            "password",
        )
    # What is only drawn or counted has no bearing on a connection, and may break newer rules.
    return Candidate(**camera.model_dump(exclude={"zones", "lines", "alerts"}))


Changed = Annotated[Candidate, Depends(_changed)]


@of_stored.post(STORED_PATH, responses={409: {"description": "The camera is read-only"}})
@needs("admin", listed=False)
async def probe_changes(camera: Changed, analyser: TheAnalyser, request: Request) -> Outcome:
    """Try a stored camera as a PATCH of this body would leave it, with its stored login."""
    return await probe(camera, analyser, request)
