"""What routes ask FastAPI to hand them."""

from typing import Annotated

from fastapi import Depends, Request

from headcount.fleet.camera import FleetCamera
from headcount.fleet.front import Fleet
from headcount.fleet.worker import Worker
from headcount.runtime.registry import LocalCamera, Registry

# What a process is, by its role: `all`, `api` or `worker`.
Process = Registry | Fleet | Worker
AnyRegistry = Registry | Fleet
AnyCamera = LocalCamera | FleetCamera


async def _process(request: Request) -> Process:
    process: Process = request.app.state.process
    return process


TheProcess = Annotated[Process, Depends(_process)]
# Knows all cameras. Its calls may wait for Redis, so a route that makes any is not async.
TheRegistry = Annotated[AnyRegistry, Depends(_process)]
# Has the model and the pictures.
TheAnalyser = Annotated[Registry | Worker, Depends(_process)]
TheFleet = Annotated[Fleet, Depends(_process)]


def _camera(camera_id: str, registry: TheRegistry) -> AnyCamera:
    return registry.get(camera_id)


TheCamera = Annotated[AnyCamera, Depends(_camera)]
