from contextlib import ExitStack
from functools import partial

import pytest

from tests.rig import media
from tests.rig.browser import Tabs, chromium
from tests.rig.servers import free_port


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop in this thread, so it must not outlive these tests."""
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def walkers(mediamtx, tmp_path_factory):
    """A grey part of the sample, so that what is drawn on it stands out."""
    frames = [each[150:342, 200:520, [1, 1, 1]] for each in media.sample_frames(30)]
    clip = media.write_video(tmp_path_factory.mktemp("console") / "grey.mp4", frames, fps=10)
    with mediamtx.publishing("console", clip) as url:
        yield url


@pytest.fixture(scope="module")
def tabs(browser):
    with Tabs(browser) as tabs:
        yield tabs


@pytest.fixture
def tab_on(tabs):
    """Opens a page of any service's console, until the test ends."""
    with ExitStack() as stack:
        yield lambda *where, **options: stack.enter_context(tabs.lent(*where, **options))


@pytest.fixture
def tab(service, tab_on):
    """Opens a page of the shared service's console."""
    yield partial(tab_on, service)
    for area in service.http.get("/v1/areas").json()["items"]:
        service.http.delete(f"/v1/areas/{area['id']}")


@pytest.fixture
def gate(service):
    """Adds a camera that never connects, and so costs nothing."""
    url = f"rtsp://127.0.0.1:{free_port()}/live"
    return lambda **settings: service.add("gate", url, name="Gate", **settings)
