"""Probes and metrics."""

from fastapi import APIRouter, HTTPException, Response
from prometheus_client import generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from headcount.api.dependencies import TheRegistry

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"description": "Inference has stopped"}})
async def ready(registry: TheRegistry) -> dict[str, str]:
    """Ready while the model runs. A camera or Redis that is down does not change that."""
    if not registry.ready:
        raise HTTPException(503, "inference has stopped")
    model = registry.model
    return {
        "status": "ok",
        "model": model.name,
        "backend": model.backend_name,
        "device": model.device,
    }


@router.get("/metrics", response_class=Response)
async def metrics(registry: TheRegistry) -> Response:
    return Response(generate_latest(registry.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
