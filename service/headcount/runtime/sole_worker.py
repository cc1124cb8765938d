"""A single process is a fleet of one worker, which takes every camera and needs no lease."""

from collections.abc import Sequence

from headcount.outputs.feed import MemoryFeed, MemoryFeeds
from headcount.results import to_json
from headcount.runtime.analyser import Analyser
from headcount.runtime.errors import NO_CAMERA, require_known
from headcount.status import CameraState, WorkerLoad
from headcount.store.protocols import Feed, Store


class SoleWorker:
    """The `Workers` of a single process. `feeds` must be among the analyser's sinks."""

    def __init__(self, analyser: Analyser, store: Store, feeds: MemoryFeeds, most: int) -> None:
        self._analyser, self._store, self._most = analyser, store, most
        self._feeds = feeds.of_camera

    def loads(self) -> Sequence[WorkerLoad]:
        return [WorkerLoad("", "", self._most, len(self._analyser.cameras), 0, self._most)]

    def states(self, cameras: Sequence[str]) -> list[CameraState]:
        running = map(self._analyser.cameras.get, cameras)
        return [camera.entry().state if camera else CameraState() for camera in running]

    def newest_json(self, camera: str) -> str | None:
        running = self._analyser.cameras.get(camera)
        return to_json(analysed.result) if running and (analysed := running.fresh()) else None

    def feed(self, camera: str) -> Feed:
        return require_known(self._feeds, camera, NO_CAMERA)

    def follow(self) -> None:
        analyser = self._analyser
        listed = {name: each.settings for name, each in self._store.catalogue.cameras().items()}
        analyser.stop(deleted := analyser.cameras.keys() - listed.keys())
        for name in deleted:
            self._feeds.pop(name).close()
        for name in sorted(listed.keys() - analyser.cameras.keys()):
            ledger = self._store.ledger(name)
            self._feeds[name] = MemoryFeed(ledger.frames.upcoming)
            analyser.start(listed[name], ledger)
        analyser.change(listed)
