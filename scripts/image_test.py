"""Builds the image with buildah, and runs it as its own user with an RTSP camera and Redis.

python -m scripts.image_test [--target NAME] [--no-build] [-- FLAGS OF buildah build]

It needs root, but no Docker engine and no registry: debootstrap makes the base, once.
"""

import argparse
import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import redis

from tests.rig import media
from tests.rig.servers import MediaServer, redis_server
from tests.rig.service import Service
from tests.rig.waiting import eventually

MAX_MB = {"cpu": 600, "teach": 2000}
USER_ID = 10001
WARM_UP = "import headcount.cli, headcount.server as server; server.load_model()"


def output(*command):
    return subprocess.check_output(command, text=True).strip()


def build(buildah, debian, target, flags):
    if not debian.exists():
        packages = "--include=python3-venv,python-is-python3,ca-certificates"
        output("debootstrap", "--variant=minbase", packages, "bookworm", f"{debian}.part")
        Path(f"{debian}.part").rename(debian)
    output(*buildah, "copy", base := output(*buildah, "from", "scratch"), debian, "/")
    output(*buildah, "commit", "--rm", "--quiet", base, "base")
    # The machine's own authorities may vouch for its package mirror. Only Docker's format keeps
    # the health check.
    how = "--format=docker", "--volume=/etc/ssl/certs:/etc/ssl/certs:ro", "--build-arg=BASE=base"
    what = f"--target={target}", "--tag=headcount", *flags, media.ROOT
    subprocess.run([*buildah, "build", *how, *what], check=True)


def check_serving(run, config, folder):
    clip = media.write_video(folder / "clip.mp4", media.sample_at_25_fps(4, (768, 576)))
    with ExitStack() as stack:
        url = stack.enter_context(stack.enter_context(MediaServer(folder)).publishing("clip", clip))
        redis_url = stack.enter_context(redis_server(folder))
        # The image's own host and data folder must hold, so the flags that `Service` adds are lost.
        serve = " ".join([*config["Entrypoint"], *config["Cmd"], "--host=127.0.0.1 --port=0"])
        variables = "HEADCOUNT_TOKEN=token", f"HEADCOUNT_REDIS_URL={redis_url}"
        command = *run(*variables), "sh", "-c", f"exec {serve}", "sh"
        service = stack.enter_context(Service(folder, command=command, token="token"))
        port = service.address.partition(":")[2]
        health = *run(f"HEADCOUNT_PORT={port}"), *config["Healthcheck"]["Test"][1:]
        eventually(lambda: not subprocess.call(health))
        service.add("gate", url, lines=[{"id": "door", "points": [[0.5, 0], [0.5, 1]]}])
        eventually(lambda: any(head["track"] for head in service.frames("gate")[0]["heads"]), 60)
        assert service.http.get("/v1/cameras/gate/snapshot.jpg").content.startswith(b"\xff\xd8")
        with redis.Redis.from_url(redis_url) as client:
            eventually(lambda: client.xlen("headcount:camera:gate:frames"))
        children = psutil.Process(service.process.pid).children(recursive=True)
        (process,) = (each for each in children if each.name() == "headcount")
        assert process.uids().effective == USER_ID
        started_s = time.monotonic()
        process.terminate()
        assert service.process.wait(20) == 0, service.log()
        print(f"It counted as user {USER_ID}, and stopped in {time.monotonic() - started_s:.1f} s")
        assert subprocess.call(health, stderr=subprocess.DEVNULL)
        assert "Traceback" not in service.log(), service.log()
        assert "economy will compute whole pictures" not in service.log(), service.log()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=MAX_MB, default="cpu")
    parser.add_argument("--folder", type=Path, default=media.ROOT / ".tools" / "image")
    parser.add_argument("--no-build", action="store_true", help="run the image that was built last")
    parser.add_argument("flags", nargs="*")
    options = parser.parse_args()
    os.environ["BUILDAH_ISOLATION"] = "chroot"
    (storage := options.folder.resolve() / options.target).parent.mkdir(parents=True, exist_ok=True)
    buildah = "buildah", "--storage-driver=vfs", f"--root={storage}/a", f"--runroot={storage}/b"
    if not options.no_build:
        shutil.rmtree(storage, ignore_errors=True)
        build(buildah, options.folder / "debian", options.target, options.flags)
    described = json.loads(output(*buildah, "inspect", "--type=image", "headcount"))
    container = output(*buildah, "from", "headcount")
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        stack.callback(output, *buildah, "rm", container)

        def run(*variables):
            return *buildah, "run", *(f"--env={each}" for each in variables), container, "--"

        # In local storage, the layers are not compressed.
        size_mb = sum(each["size"] for each in json.loads(described["Manifest"])["layers"]) / 1e6
        print(f"The image takes {size_mb:.0f} MB", flush=True)
        # The first start compiles Python and derives the graphs, slowly on a busy machine.
        output(*run(), "python", "-c", WARM_UP)
        check_serving(run, described["Docker"]["config"], Path(scratch))
        if options.target == "teach":
            output(*run(), "python", "-c", "import headcount.teaching.fine_tuning, transformers")
        assert size_mb < MAX_MB[options.target]


if __name__ == "__main__":
    main()
