"""The route that tries a camera's connection without storing it."""

import asyncio

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel

from headcount.api.cameras import allowed
from headcount.api.dependencies import TheAnalyser
from headcount.ingest.frames import Display
from headcount.ingest.watch import NO_PICTURES
from headcount.runtime.connection import Connection
from headcount.settings.camera import NetworkCamera
from headcount.settings.fields import Identifier

PATH = "/v1/probe"
router = APIRouter(tags=["cameras"])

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


@router.post(PATH, responses={429: {"description": "Too many at once"}})
async def probe(camera: Candidate, analyser: TheAnalyser, request: Request) -> Outcome:
    """Connect and wait for one picture. `error` names what is wrong, as a camera's status does."""
    hosts = analyser.hosts
    allowed(camera, hosts)
    turns: asyncio.Semaphore = request.app.state.probes
    if turns.locked():
        raise HTTPException(429, f"at most {MAX_AT_ONCE} connections are tried at once")
    seen: list[Display] = []
    connection = Connection(
        camera, lambda _, frame: seen.append(frame.display), lambda _: None, None, hosts
    )
    async with turns:
        connection.reader.start()
        try:
            for _ in range(round(PATIENCE_S / _POLL_S)):
                if seen:
                    shown = seen[0].adjusted(camera)
                    return Outcome(ok=True, width=shown.width, height=shown.height)
                if error := connection.health().error:
                    return Outcome(ok=False, error=error)
                await asyncio.sleep(_POLL_S)
        finally:
            connection.close()
    return Outcome(ok=False, error=NO_PICTURES)
