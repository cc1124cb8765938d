import asyncio
from contextlib import closing

from headcount.api.app import create_app
from headcount.runtime.registry import Registry
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.store.database import Database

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

    with (
        closing(Database(tmp_path)) as database,
        closing(Registry(model, database, None, cameras)) as registry,
    ):
        app, feed = create_app(registry, ServerSettings()), registry.get("a").feed
        asyncio.run(app(REQUEST | {"headers": [(b"host", b"localhost")]}, leaving, blocking))
    assert sent == ["http.response.start", "http.response.body"]
