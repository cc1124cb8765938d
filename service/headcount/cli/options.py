"""Command-line flags that are derived from the fields of the settings."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin

from pydantic import BaseModel
from typer import Option

from headcount.settings.camera import AnalysisSettings, Counter
from headcount.settings.fields import plain_type
from headcount.settings.server import NO_FLAG, BackendName, Device, ServerSettings

Command = Callable[..., None]
Precision = Literal["auto", "int8", "fp32"]

# By the last word of a setting's name.
_METAVARS = {"dir": "DIR", "file": "FILE", "url": "URL", "model": "NAME|PATH", "hosts": "LIST"}
_METAVARS |= {"cert": "FILE", "key": "FILE", "proxies": "LIST", "header": "NAME"}


def flag(settings: type[BaseModel], name: str, meaning: str | None = None) -> Any:
    """The option for a field. It is None unless given, so that weaker sources can set it."""
    field = settings.model_fields[name]
    default = field.default
    if isinstance(default, bool):
        default = f"{'' if default else 'no-'}{name}".replace("_", "-")
    elif isinstance(default, float):
        default = f"{default:g}"
    return Option(
        metavar=_METAVARS.get(name.rpartition("_")[2]),
        show_default=isinstance(default, str | int) and str(default),
        help=meaning or field.description,
    )


def with_server_flags(command: Command) -> Command:
    """Put an option for each of the server's settings in place of a command's `**flags`."""
    *own, _ = inspect.signature(command).parameters.values()
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[_typed_as(field.annotation), flag(ServerSettings, name)],
        )
        for name, field in ServerSettings.model_fields.items()
        if NO_FLAG not in field.metadata
    ]
    command.__dict__["__signature__"] = inspect.Signature([*own, *flags])
    command.__annotations__ = {each.name: each.annotation for each in (*own, *flags)}
    return command


def _typed_as(annotation: Any) -> Any:
    """The optional type that Typer parses. Any other goes as text to the field's validator."""
    kind = plain_type(annotation)
    return (kind if kind in (bool, int, float, Path) or get_origin(kind) is Literal else str) | None


Config = Annotated[
    Path | None,
    Option(metavar="FILE.yaml", envvar="HEADCOUNT_CONFIG", help="Settings and cameras."),
]
CameraOption = Annotated[
    str | None, Option(metavar="ID", help="Which camera of --config, if it lists several.")
]
DataDir = Annotated[Path | None, flag(ServerSettings, "data_dir")]
RedisPrefix = Annotated[str | None, flag(ServerSettings, "redis_prefix")]
ModelOption = Annotated[str | None, flag(ServerSettings, "model")]
ReidModelOption = Annotated[str | None, flag(ServerSettings, "reid_model")]
ACSiamModelOption = Annotated[str | None, flag(ServerSettings, "acsiam_model")]
MACNModelOption = Annotated[str | None, flag(ServerSettings, "macn_model")]
BackendOption = Annotated[BackendName | None, flag(ServerSettings, "backend")]
DeviceOption = Annotated[Device | None, flag(ServerSettings, "device")]
FpsOption = Annotated[float | None, flag(AnalysisSettings, "fps")]
CounterOption = Annotated[Counter | None, flag(AnalysisSettings, "counter")]
ThresholdOption = Annotated[float | None, flag(AnalysisSettings, "threshold")]
MaxSideOption = Annotated[int | None, flag(AnalysisSettings, "max_side")]
OwnMaxSideOption = Annotated[
    int | None, flag(AnalysisSettings, "max_side", "The camera's, for validation and your frames.")
]
SourceFpsOption = Annotated[
    float | None, Option(help="The rate of a folder's frames, or of a video that states none.")
]
