"""Reads a YAML config file, and words what is wrong with settings."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from headcount_models.errors import HeadcountError

FORMAT_VERSION = 1
_MAX_BYTES = 1 << 20
_MAX_PROBLEMS = 5
_NOT_YAML = (
    "not valid YAML; use plain spaces, not tabs or the no-break spaces of copied text, "
    "and quote values that hold punctuation"
)
_MERGE, _NULL = "tag:yaml.org,2002:merge", "tag:yaml.org,2002:null"


class RepeatedKeyError(yaml.MarkedYAMLError):
    pass


class TextLoader(yaml.SafeLoader):
    """Leaves values as text for Pydantic to read: YAML would make 83 of the password 0123."""

    yaml_implicit_resolvers = {
        first: [resolver for resolver in resolvers if resolver[0] in (_MERGE, _NULL)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """PyYAML lets Python's own error through for a value that its tag cannot take."""
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
            raise yaml.MarkedYAMLError(problem_mark=node.start_mark) from None

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                key.value = key.value.lower().replace("-", "_")
                if key.value in seen:
                    raise RepeatedKeyError(problem_mark=key.start_mark)
                seen.add(key.value)
        mapping = super().construct_mapping(node, deep)
        return {str(key): value for key, value in mapping.items() if value is not None}


def read_config(path: Path) -> dict[str, Any]:
    """Give the file's keys in lower case, with `_` for `-`. A key with no value is left out."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise HeadcountError(f"{path}: {error.strerror}") from error
    if len(content) > _MAX_BYTES:
        raise HeadcountError(f"{path}: a config file may hold at most 1 MB")
    settings = parse_yaml(path, content)[1] or {}
    if not isinstance(settings, dict):
        raise HeadcountError(f"{path}: must hold `key: value` lines")
    return settings


def parse_yaml(path: Path, content: bytes | str) -> tuple[Any, Any]:
    """Give the tree of nodes, which knows the lines, and its values without the `version`."""
    # PyYAML's own messages quote the line, which may hold a password.
    try:
        root = (loader := TextLoader(content)).get_single_node()
        values = root and loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = "this key is given twice" if isinstance(error, RepeatedKeyError) else _NOT_YAML
        raise HeadcountError(f"{path}, line {line}: {cause}") from None
    except yaml.YAMLError:
        raise HeadcountError(f"{path}: not text in UTF-8; save it in that encoding") from None
    except RecursionError:
        raise HeadcountError(f"{path}: is nested too deeply") from None
    version = str(FORMAT_VERSION)
    if isinstance(values, dict) and values.pop("version", version) != version:
        raise HeadcountError(f"{path}: this release reads only `version: {version}`")
    return root, values


def problems(errors: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Reduce Pydantic's errors to place, message and type. The rest may quote a secret."""
    return [
        {
            "loc": [_safe_key(part) for part in error["loc"]],
            "msg": error["msg"].removeprefix("Value error, "),
            "type": error["type"],
        }
        for error in errors
    ]


def cause_of(error: Mapping[str, Any]) -> str:
    """One of Pydantic's errors, in words for a file or a flag."""
    return "unknown setting" if error["type"] == "extra_forbidden" else problems([error])[0]["msg"]


def _safe_key(key: str | int) -> str | int:
    """Hide a key that is really a value, as in YAML's `{password:secret}`."""
    return key if isinstance(key, int) else re.sub(r"(?s)[^\w -].*", "***", key)[:64]


@contextmanager
def explaining_settings() -> Iterator[None]:
    """Turn a failed validation into one line that names each field."""
    try:
        yield
    except ValidationError as error:
        found = problems(error.errors()[:_MAX_PROBLEMS])
        message = "; ".join(f"{'.'.join(map(str, e['loc']))}: {cause_of(e)}" for e in found)
        raise HeadcountError(message.removeprefix(": ")) from None
