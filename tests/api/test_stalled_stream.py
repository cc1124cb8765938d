import asyncio

from headcount.settings.camera import CameraSettings
from tests.rig.site import Site

PATH = "/v1/cameras/a/stream"
REQUEST = {"type": "http", "method": "GET", "path": PATH, "query_string": b""}


def test_a_client_whose_socket_is_full_holds_up_nothing_and_leaves_quietly(
    model, small_clip, tmp_path
):
    cameras, sent = [CameraSettings(id="a", url=str(small_clip), fps=25)], []

    async def blocking(message):
        sent.append(message["type"])
        if message["type"] == "http.response.body":
            await asyncio.Future()

    async def leaving():
        while feed.newest < 20:
            await asyncio.sleep(0.05)
        return {"type": "http.disconnect"}

    with Site(tmp_path).running(model, cameras=cameras) as service:
        app, feed = service.http.app, service.process.registry.workers.feed("a")
        asyncio.run(app(REQUEST | {"headers": [(b"host", b"localhost")]}, leaving, blocking))
    assert sent == ["http.response.start", "http.response.body"]
