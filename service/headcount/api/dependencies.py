"""What routes ask FastAPI to hand them."""

from typing import Annotated

from fastapi import Depends, Request

from headcount.live.camera import Camera
from headcount.live.registry import Registry


async def _registry(request: Request) -> Registry:
    registry: Registry = request.app.state.registry
    return registry


TheRegistry = Annotated[Registry, Depends(_registry)]


async def _camera(camera_id: str, registry: TheRegistry) -> Camera:
    return registry.get(camera_id)


TheCamera = Annotated[Camera, Depends(_camera)]
