"""Runs a program as if only some packages, and what they require, were installed."""

import gc
import json
import runpy
import subprocess
import sys
import tomllib
from importlib.metadata import PackageNotFoundError, packages_distributions, requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_ROOT = Path(__file__).parents[2]
_PROJECT = tomllib.loads((_ROOT / "pyproject.toml").read_text())["project"]


def with_extra(extra):
    return [*_PROJECT["dependencies"], *_PROJECT["optional-dependencies"][extra]]


def run_with_only(requirements, program, *arguments):
    """`program` is a module's name or a file."""
    command = [sys.executable, "-m", __name__, json.dumps(requirements), program, *arguments]
    return subprocess.run(command, cwd=_ROOT, capture_output=True, text=True)


def _keep_only(requirements):
    kept, waiting = set(), [Requirement(each) for each in requirements]
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        for _, extra in {(name, each) for each in ("", *requirement.extras)} - kept:
            kept.add((name, extra))
            waiting += _needs(name, extra)
    names = {"headcount", *(name for name, _ in kept)}
    for module, owners in packages_distributions().items():
        if names.isdisjoint(map(canonicalize_name, owners)):
            sys.modules.setdefault(module, None)


def _needs(name, extra):
    try:
        needs = map(Requirement, requires(name) or [])
    except PackageNotFoundError:
        return []
    return [each for each in needs if not each.marker or each.marker.evaluate({"extra": extra})]


if __name__ == "__main__":
    # torch makes millions of objects that live for ever.
    gc.set_threshold(100_000)
    _keep_only(json.loads(sys.argv[1]))
    del sys.argv[:2]
    run = runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module
    run(sys.argv[0], run_name="__main__")
