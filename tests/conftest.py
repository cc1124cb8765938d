import gc
import logging
import os
import subprocess
import sys
from types import SimpleNamespace

import av
import hypothesis
import pytest

from headcount.cli import main
from headcount.inference.loading import load_model
from headcount.inference.nvidia import missing_gpu
from tests.rig import media
from tests.rig.fleet import Fleet
from tests.rig.installed import run_with_only
from tests.rig.servers import MediaServer, redis_server
from tests.rig.service import Service, headcount
from tests.rig.site import Site

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis.settings.load_profile("seeded")

# `make test` deals out whole files, and these first, so that no worker is left with a long one at
# the end. Files that compute alternate with files that wait, which keeps both cores busy.
LONG_FILES = (
    "models/test_variants.py",
    "fleet/test_faults.py",
    "cli/test_train.py",
    "console/test_changes.py",
    "cli/test_install.py",
    "cameras/test_faults.py",
    "test_accuracy.py",
    "console/test_teaching.py",
    "cameras/test_protocols.py",
    "teaching/test_faults.py",
    "console/test_watching.py",
    "inference/test_tensorrt.py",
    "console/test_console.py",
    "console/test_wall.py",
    "cli/test_appearance.py",
    "cameras/test_stream_faults.py",
    "console/test_audit.py",
    "cli/test_density.py",
    "deploy/test_pods.py",
    "fleet/test_schema.py",
    "console/test_tokens_and_phones.py",
    "models/test_macn.py",
    "warehouse/test_warehouse.py",
    "deploy/test_compose.py",
    "store/test_releases.py",
    "cli/test_extras.py",
)
# `make quick` leaves out the long files and these.
SLOW_TESTS = (
    "tests/console",
    "tests/deploy",
    "tests/export",
    "tests/models",
    "test_torch_backend",
    "test_economy",
    "test_recordings",
    "ingest/test_geometry",
    "test_in_the_pipeline",
    "test_pets",
    "hundred_thousand",
    "export_then_import",
    "colour_profile",
)
SLOW_FIXTURES = {"mediamtx", "redis_url", "shared_data"}
# A file that imports any of these starts other processes.
STARTERS = (Service, Fleet, MediaServer, redis_server, headcount, run_with_only, subprocess)


def is_slow(item):
    starts = any(each is starter for each in vars(item.module).values() for starter in STARTERS)
    named = any(name in item.nodeid for name in LONG_FILES + SLOW_TESTS)
    return starts or named or SLOW_FIXTURES & {*item.fixturenames}


def turn_of(item):
    file = item.nodeid.removeprefix("tests/").partition("::")[0]
    return LONG_FILES.index(file) if file in LONG_FILES else len(LONG_FILES)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported lives for ever, so the garbage collector need not go through it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(is_slow, items):
        item.add_marker("slow")
    items.sort(key=turn_of)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and missing_gpu():
        pytest.skip("needs an NVIDIA GPU")


@pytest.fixture(autouse=True)
def _ffmpeg_log_off():
    """An RTSP stream of an earlier test switches it on, and caplog hears every logger."""
    # A level of None would fail a message that an earlier test's reader is just handing over.
    av.logging.set_level(av.logging.PANIC)
    av.logging.set_libav_level(av.logging.PANIC)
    av.logging.restore_default_callback()


@pytest.fixture(autouse=True)
def _seeded_torch():
    """A new network's weights would otherwise depend on the run, and on the tests before."""
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """A process notes there which fleets it has seen, and a later run may get the same port."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def shared_data():
    if not media.SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return media.SHARED_DATA


@pytest.fixture(scope="session")
def model():
    return load_model(device="cpu")


@pytest.fixture(scope="session")
def small_clip(tmp_path_factory):
    """Four seconds of the sample at 25 FPS and 256×192: cheap to decode and to analyse."""
    path = tmp_path_factory.mktemp("media") / "small.mp4"
    return media.write_video(path, media.sample_at_25_fps(4, (256, 192)))


@pytest.fixture(scope="session")
def sample_clip(tmp_path_factory):
    """Three seconds of the sample at 25 FPS and full size."""
    path = tmp_path_factory.mktemp("media") / "walkers.mp4"
    return media.write_video(path, media.sample_at_25_fps(3, (768, 576)))


@pytest.fixture(scope="session")
def mediamtx(tmp_path_factory, small_clip):
    """A media server on which the small clip is always live, at the path `small`."""
    with (
        MediaServer(tmp_path_factory.mktemp("mediamtx")) as server,
        server.publishing("small", small_clip),
    ):
        yield server


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with redis_server(tmp_path_factory.mktemp("redis")) as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("redis", marks=pytest.mark.slow)])
def site(request, tmp_path):
    """An empty installation, on each of the stores."""
    return Site(
        tmp_path, request.getfixturevalue("redis_url") if request.param == "redis" else None
    )


@pytest.fixture
def no_readers(monkeypatch):
    """Cameras connect to nothing, so that a test can `show` them pictures."""
    for method in ("start", "join"):
        monkeypatch.setattr(
            f"headcount.ingest.camera_reader.CameraReader.{method}", lambda *_: None
        )


@pytest.fixture
def command(capsys):
    """Run `headcount` in this process, as starting one takes far longer than most commands."""

    def run(*arguments, **env):
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith("HEADCOUNT_")]:
                patch.delenv(name)
            for name, value in env.items():
                patch.setenv(name, value)
            # Commands add handlers, which would go on printing in later tests.
            log = logging.getLogger("headcount")
            patch.setattr(log, "handlers", [*log.handlers])
            patch.setattr("sys.argv", ["headcount", *map(str, arguments)])
            with pytest.raises(SystemExit) as ended:
                main()
        out, err = capsys.readouterr()
        failure = ended.value.code or ""
        status = failure if isinstance(failure, int) else int(bool(failure))
        return SimpleNamespace(
            status=status, failed=bool(failure), stdout=out, stderr=f"{err}{failure}"
        )

    return run


@pytest.fixture(scope="session")
def _shared_service(tmp_path_factory, redis_url, mediamtx):
    folder = tmp_path_factory.mktemp("service")
    env = {"SSL_CERT_FILE": str(mediamtx.authority)}
    with Service(folder, "--redis-url", redis_url, env=env) as service:
        yield service


@pytest.fixture
def service(_shared_service):
    """A running `headcount serve` with Redis and no cameras."""
    yield _shared_service
    for camera in _shared_service.http.get("/v1/cameras").json()["items"]:
        _shared_service.http.delete(f"/v1/cameras/{camera['id']}")
    assert "Traceback" not in _shared_service.log()
