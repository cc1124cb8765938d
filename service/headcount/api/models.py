"""Routes that list, give and delete the models which a camera can name."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from headcount.api.dependencies import TheRegistry
from headcount.api.patching import invalid
from headcount.api.roles import needs
from headcount.inference.loading import bundled_finders
from headcount.runtime.errors import ConflictError, UnknownError, require_known
from headcount.runtime.models import NO_MODEL
from headcount.runtime.registry import Registry
from headcount.store.taught import TaughtModel, Verdict

router = APIRouter(prefix="/v1/models", tags=["models"])

_NOT_TAUGHT = "there is no taught model of this name"


class ModelView(BaseModel):
    name: str
    cameras: list[str] = Field(description="Those whose `model` names it")
    taught: TaughtModel | None = Field(description="Null for a bundled model")
    verdict: Verdict | None = Field(description="Of a taught model, against the one before it")


class ModelList(BaseModel):
    items: list[ModelView]


def require_model(registry: Registry, name: str | None) -> None:
    if name and name not in bundled_finders() and name not in registry.store.models.listed():
        raise invalid(NO_MODEL, "body", "model")


def _cameras_of(registry: Registry, name: str) -> list[str]:
    cameras = registry.store.catalogue.cameras()
    return [camera for camera, each in cameras.items() if each.settings.model == name]


@router.get("")
@needs("figures")
def list_models(registry: TheRegistry) -> ModelList:
    """The bundled models, and then the taught ones from the oldest."""
    taught = sorted(registry.store.models.listed().values(), key=lambda each: each.time)
    models = dict.fromkeys(bundled_finders()) | {each.name: each for each in taught}
    return ModelList(
        items=[
            ModelView(
                name=name,
                cameras=_cameras_of(registry, name),
                taught=record,
                verdict=record.verdict if record else None,
            )
            for name, record in models.items()
        ]
    )


@router.get(
    "/{name}/model.zip",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
)
@needs("figures")
def download_model(name: str, registry: TheRegistry) -> Response:
    """A taught model's folder, which `--model` takes once it is unpacked."""
    if (archive := registry.store.models.archive(name)) is None:
        raise UnknownError(_NOT_TAUGHT)
    return Response(archive, media_type="application/zip")


@router.delete("/{name}", status_code=204, responses={409: {"description": "A camera uses it"}})
def delete_model(name: str, registry: TheRegistry) -> None:
    require_known(registry.store.models.listed(), name, _NOT_TAUGHT)
    if cameras := _cameras_of(registry, name):
        raise ConflictError(f"the camera {cameras[0]} counts with this model")
    registry.store.models.delete(name)
