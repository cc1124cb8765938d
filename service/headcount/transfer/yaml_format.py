"""Cameras and areas as the lists of a config file."""

from pathlib import Path

import yaml

from headcount.settings.config_file import FORMAT_VERSION, parse_yaml
from headcount.settings.server import ServerSettings
from headcount.transfer.rows import FIELDS, Kind, Listing, Row
from headcount_models.data.reading import read_text
from headcount_models.errors import HeadcountError


def write_yaml(listing: Listing) -> bytes:
    document = {"version": FORMAT_VERSION} | {f"{kind}s": each for kind, each in listing.items()}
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
    keys = document if isinstance(document, dict) else {}
    lists = {kind: keys[f"{kind}s"] for kind in FIELDS if f"{kind}s" in keys}
    if not lists or not all(isinstance(each, list) for each in lists.values()):
        raise HeadcountError(f"{path}: must hold a list under `cameras:`, `areas:` or both")
    nodes = {key.value: value for key, value in root.value}
    strays = [
        Row(_line(key), {}, unreadable={key.value: "unknown setting"})
        for key, _ in root.value
        if key.value in document and key.value not in ServerSettings.model_fields
    ]
    return strays + [
        _row(kind, node, values)
        for kind, listed in lists.items()
        for node, values in zip(nodes[f"{kind}s"].value, listed, strict=True)
    ]


def _row(kind: Kind, node: yaml.Node, values: object) -> Row:
    if not isinstance(values, dict):
        return Row(_line(node), {}, unreadable={"": f"each {kind} must be `key: value` lines"})
    lines = {str(key.value): _line(key) for key, _ in node.value}
    return Row(_line(node), {key: values.get(key) for key in lines}, lines, kind=kind)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
