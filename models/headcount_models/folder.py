"""A model folder: what `train` writes, `export` completes and the back ends load."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.errors import HeadcountError
from headcount_models.gnanet.config import GNANetConfig
from headcount_models.macn.config import MACNConfig
from headcount_models.reid.config import ReidConfig
from headcount_models.teacher.config import TeacherConfig

# Format 2 added a GNANet's `feet`, `easing` and light preset. Format 1 reads as it is.
FORMAT_VERSION = 2
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
ENCODER_GRAPH = "encoder.onnx"
HEAD_GRAPH = "head.onnx"
REFERENCE = "reference.json"

EmbedderConfig = ReidConfig | ACSiamConfig | MACNConfig
_EMBEDDERS: dict[str, type[EmbedderConfig]] = {
    kind.architecture: kind for kind in (ReidConfig, ACSiamConfig, MACNConfig)
}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` only once it is whole."""
    partial = path.with_name(f".partial-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@dataclass(frozen=True)
class Manifest:
    """The contents of `model.json`.

    Attributes:
        name: What results give as their `model`.
        config: The network's shape.
        threshold: The lowest score of a head, chosen on validation data.
        training: The data, steps and validation figures behind the weights. For people to read.
        easing: How much lower the threshold is among many people.
        verified: Whether the verifier is asked about its doubtful peaks.
    """

    name: str
    config: GNANetConfig
    threshold: float
    training: dict[str, object]
    easing: float = 0.0
    verified: bool = False

    @classmethod
    def read(cls, folder: Path) -> Self:
        with _reading(folder) as stored:
            _require(folder, stored["architecture"], "gnanet")
            config = GNANetConfig(**_with_tuples(stored["config"]))
            threshold, easing = float(stored["threshold"]), float(stored.get("easing", 0))
            verified = bool(stored.get("verified"))
            return cls(stored["name"], config, threshold, stored["training"], easing, verified)

    def write(self, folder: Path) -> None:
        _write(folder, "gnanet", asdict(self))


@dataclass(frozen=True)
class EmbedderManifest:
    """The same for a model that takes patches to features. Its one graph is `ENCODER_GRAPH`."""

    name: str
    config: EmbedderConfig
    training: dict[str, object]

    @classmethod
    def read(cls, folder: Path) -> Self:
        with _reading(folder) as stored:
            kind = _EMBEDDERS[stored["architecture"]]
            return cls(stored["name"], kind(**_with_tuples(stored["config"])), stored["training"])

    def write(self, folder: Path) -> None:
        _write(folder, self.config.architecture, asdict(self))


@dataclass(frozen=True)
class TeacherManifest:
    """The same for the teacher, whose folder holds only its decoder's weights."""

    name: str
    config: TeacherConfig
    training: dict[str, object]

    @classmethod
    def read(cls, folder: Path) -> Self:
        with _reading(folder) as stored:
            _require(folder, stored["architecture"], "teacher")
            config = TeacherConfig(**_with_tuples(stored["config"]))
            return cls(stored["name"], config, stored["training"])

    def write(self, folder: Path) -> None:
        _write(folder, "teacher", asdict(self))


def architecture_of(folder: Path) -> str:
    with _reading(folder) as stored:
        return str(stored["architecture"])


def name_of(folder: Path) -> str:
    with _reading(folder) as stored:
        return str(stored["name"])


def step_of(folder: Path) -> int:
    with _reading(folder) as stored:
        return int(stored["training"]["step"])


def flag_of(architecture: str) -> str:
    return "--model" if architecture in ("gnanet", "teacher") else f"--{architecture}-model"


def require_architecture(folder: Path, wanted: str) -> None:
    _require(folder, architecture_of(folder), wanted)


def _require(folder: Path, found: str, wanted: str) -> None:
    if found != wanted:
        raise HeadcountError(
            f"{folder}: holds a model of the kind {found}, where {wanted} is needed; "
            f"serve and analyze take it as {flag_of(found)}"
        )


@contextmanager
def _reading(folder: Path) -> Iterator[dict[str, Any]]:
    path = folder / MANIFEST
    if not path.is_file():
        raise HeadcountError(f"{folder}: not a model folder, as it has no {MANIFEST}")
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] not in range(1, FORMAT_VERSION + 1):
            raise HeadcountError(
                f"{path}: has format {stored['format']}, and this release reads up to format "
                f"{FORMAT_VERSION}; upgrade headcount"
            )
        yield stored
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise HeadcountError(f"{path}: is damaged ({error!r})") from error


def _with_tuples(config: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in config.items()}


def _write(folder: Path, architecture: str, fields: dict[str, Any]) -> None:
    stored = {"format": FORMAT_VERSION, "architecture": architecture, **fields}
    with replacing(folder / MANIFEST) as path:
        path.write_text(json.dumps(stored, indent=2) + "\n")
