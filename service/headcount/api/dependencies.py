"""What routes ask FastAPI to hand them."""

from typing import Annotated

from fastapi import Depends, Request

from headcount.runtime.analyser import Analyser
from headcount.runtime.process import Process
from headcount.runtime.registry import Registry
from headcount.settings.server import ServerSettings
from headcount.status import CameraEntry


def _of_app(name: str) -> object:
    async def read(request: Request) -> object:
        return getattr(request.app.state, name)

    return Depends(read)


TheSettings = Annotated[ServerSettings, _of_app("settings")]
TheProcess = Annotated[Process, _of_app("process")]
# Knows all cameras. Its calls may wait for the store, so a route that makes any is not async.
TheRegistry = Annotated[Registry, _of_app("registry")]
# Has the model and the pictures.
TheAnalyser = Annotated[Analyser, _of_app("analyser")]


def part(kind: type) -> object:
    """Ask for one of the process's `parts`."""

    async def read(process: TheProcess) -> object:
        return process.parts[kind]

    return Depends(read)


def _camera(camera_id: str, registry: TheRegistry) -> CameraEntry:
    return registry.get(camera_id)


TheCamera = Annotated[CameraEntry, Depends(_camera)]
