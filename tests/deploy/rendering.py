"""Reads the Dockerfile, and renders the Compose files and manifests with their own tools."""

import json
import os
import shlex
import shutil
import subprocess
from functools import cache

import yaml

from tests.rig.media import ROOT

DEPLOY = ROOT / "deploy"
# Plain processes use the tests' own Python, whose modules are compiled already.
_OF_THE_IMAGE = "PATH=", "PYTHONPYCACHEPREFIX="
_TOOLS = f"{os.environ['PATH']}{os.pathsep}{ROOT / '.tools' / 'bin'}"


def program(name):
    path = shutil.which(name, path=_TOOLS)
    assert path, f"{name} is missing; run `make servers`"
    return path


def new_secrets():
    lines = subprocess.check_output([DEPLOY / "secrets.sh"], text=True).splitlines()
    return dict(line.split("=") for line in lines)


def stage(target):
    """Give the (instruction, arguments) of a Dockerfile stage, after those that it inherits."""
    stages = {}
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        word, _, rest = line.partition(" ")
        if word == "FROM":
            parent, name = rest.split(" AS ")
            stages[name] = list(stages.get(parent, ()))
        elif stages and word.isupper():
            stages[name].append((word, rest))
    return stages[target]


def image(target):
    steps = stage(target)
    last = dict(steps)
    variables = (pair for word, rest in steps if word == "ENV" for pair in shlex.split(rest))
    return {
        "env": dict(pair.split("=", 1) for pair in variables if not pair.startswith(_OF_THE_IMAGE)),
        "entrypoint": json.loads(last["ENTRYPOINT"]),
        "healthcheck": json.loads(last["HEALTHCHECK"].partition(" CMD ")[2]),
        "files": {
            rest.split()[1]: ROOT / rest.split()[0]
            for word, rest in steps
            if word == "COPY" and not rest.startswith("--from")
        },
    }


def compose_config(secrets, *overrides):
    files = [part for name in ("compose.yaml", *overrides) for part in ("-f", name)]
    command = [program("docker-compose"), "--env-file", os.devnull, *files]
    return subprocess.run(
        [*command, "config", "--format", "json"],
        cwd=DEPLOY,
        env={"PATH": os.defpath} | secrets,
        capture_output=True,
        text=True,
    )


@cache
def manifests(overlay):
    """Give the rendered objects by (kind, name)."""
    text = subprocess.check_output([program("kustomize"), "build", ROOT / "k8s/overlays" / overlay])
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(text)}
