"""Probes and metrics."""

from fastapi import APIRouter, Response
from prometheus_client import generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from headcount.api.dependencies import TheProcess
from headcount.api.roles import needs
from headcount.outputs.metrics import described

router = APIRouter(tags=["operations"])


@router.get("/healthz", responses={503: {"description": "A restart may help"}})
@needs("anyone")
async def alive(process: TheProcess) -> dict[str, str]:
    """Alive unless background work hangs, or keeps failing for a cause within the process."""
    process.supervisor.check(for_restart=True)
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"description": "It cannot do its work"}})
@needs("anyone")
def ready(process: TheProcess) -> dict[str, str]:
    """Ready unless background work keeps failing; with the role `api`, while Redis takes writes."""
    process.supervisor.check(for_restart=False)
    process.check_store()
    return {"status": "ok", **(described(process.analyser.model) if process.analyser else {})}


@router.get("/metrics", response_class=Response)
@needs("figures")
def metrics(process: TheProcess) -> Response:
    return Response(generate_latest(process.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
