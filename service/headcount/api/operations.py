"""Probes and metrics."""

from fastapi import APIRouter, Response
from prometheus_client import generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from headcount.api.dependencies import TheProcess

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"description": "It cannot do its work"}})
def ready(process: TheProcess) -> dict[str, str]:
    """Ready while the model runs; with the role `api`, while Redis answers."""
    return {"status": "ok", **process.readiness()}


@router.get("/metrics", response_class=Response)
def metrics(process: TheProcess) -> Response:
    return Response(generate_latest(process.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
