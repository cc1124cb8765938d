"""Cameras as the `cameras:` list of a config file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from headcount.settings.config_file import FORMAT_VERSION, parse_yaml
from headcount.settings.server import ServerSettings
from headcount.transfer.rows import Row
from headcount_models.data.reading import read_text
from headcount_models.errors import HeadcountError


def write_yaml(fields: Sequence[str], cameras: Sequence[Mapping[str, Any]]) -> bytes:
    listed = [{field: camera[field] for field in fields} for camera in cameras]
    document = {"version": FORMAT_VERSION, "cameras": listed}
    return yaml.dump(
        document, None, _Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True
    ).encode()


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # In other styles, PyYAML does not read back every kind of line break that it writes.
        style = None if data.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def read_yaml(path: Path) -> list[Row]:
    """A config file's other settings are passed over."""
    root, document = parse_yaml(path, read_text(path))
    if not isinstance(document, dict) or not isinstance(document.get("cameras"), list):
        raise HeadcountError(f"{path}: must hold a list under `cameras:`")
    nodes = {key.value: value for key, value in root.value}
    strays = [
        Row(_line(key), {}, unreadable={key.value: "unknown setting"})
        for key, _ in root.value
        if key.value in document and key.value not in ServerSettings.model_fields
    ]
    return strays + list(map(_row, nodes["cameras"].value, document["cameras"]))


def _row(node: yaml.Node, camera: object) -> Row:
    if not isinstance(camera, dict):
        return Row(_line(node), {}, unreadable={"": "a camera must be `key: value` lines"})
    lines = {str(key.value): _line(key) for key, _ in node.value}
    return Row(_line(node), {key: camera.get(key) for key in lines}, lines)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
