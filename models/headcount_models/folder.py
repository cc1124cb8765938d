"""A model folder: what `train` writes, `export` completes and the back ends load."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from headcount_models.errors import HeadcountError
from headcount_models.gnanet.config import GNANetConfig

FORMAT_VERSION = 1
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
ENCODER_GRAPH = "encoder.onnx"
HEAD_GRAPH = "head.onnx"
REFERENCE = "reference.json"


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
    """

    name: str
    config: GNANetConfig
    threshold: float
    training: dict[str, object]

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        if not path.is_file():
            raise HeadcountError(f"{folder}: not a model folder, as it has no {MANIFEST}")
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] != FORMAT_VERSION:
                raise HeadcountError(
                    f"{path}: has format {stored['format']}, and this release reads format "
                    f"{FORMAT_VERSION}; upgrade headcount"
                )
            config = stored["config"] | {"focuses": tuple(stored["config"]["focuses"])}
            threshold = float(stored["threshold"])
            return cls(stored["name"], GNANetConfig(**config), threshold, stored["training"])
        except (ValueError, KeyError, TypeError) as error:
            raise HeadcountError(f"{path}: is damaged ({error!r})") from error

    def write(self, folder: Path) -> None:
        stored = {"format": FORMAT_VERSION, "architecture": "gnanet", **asdict(self)}
        with replacing(folder / MANIFEST) as path:
            path.write_text(json.dumps(stored, indent=2) + "\n")
