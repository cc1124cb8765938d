from contextlib import ExitStack

import pytest

from tests.rig import media
from tests.rig.browser import chromium, console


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


@pytest.fixture
def tab(browser, service):
    """Opens a page of the shared service's console."""
    with ExitStack() as stack:
        yield lambda *path, **more: stack.enter_context(console(browser, service, *path, **more))
    for area in service.http.get("/v1/areas").json()["items"]:
        service.http.delete(f"/v1/areas/{area['id']}")
