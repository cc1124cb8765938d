from pathlib import Path

import pytest

from headcount import HeadcountError
from headcount_export import engine_cache
from headcount_export.engine_cache import EngineCache


class Workshop:
    def __init__(self, folder):
        self.cache, self.builds = EngineCache(folder), 0

    def fetch(self, *key, load=Path.read_text):
        def build(path):
            self.builds += 1
            path.write_text(f"engine {self.builds}")

        return self.cache.fetch(key, build, load)


def test_each_key_is_built_once(tmp_path):
    keys = [(b"ab", b"c"), (b"a", b"bc"), (b"ab", b"c")]
    workshop = Workshop(tmp_path / "new" / "engines")
    assert [workshop.fetch(*key) for key in keys] == ["engine 1", "engine 2", "engine 1"]


@pytest.mark.parametrize("damaged", ["", "engi", "engine 7"])
def test_a_corrupt_engine_is_rebuilt_and_never_loaded(tmp_path, caplog, damaged):
    workshop = Workshop(tmp_path)
    workshop.fetch(b"key")
    next(tmp_path.iterdir()).write_text(damaged)
    assert workshop.fetch(b"key") == workshop.fetch(b"key") == "engine 2"
    assert "is damaged" in caplog.text
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("error", [MemoryError(), ValueError("not a valid ExportedProgram")])
def test_an_engine_that_finds_no_memory_is_kept_for_the_next_start(tmp_path, error):
    def load(path):
        raise error

    workshop = Workshop(tmp_path)
    workshop.fetch(b"key")
    with pytest.raises(HeadcountError, match="may lack free memory"):
        workshop.fetch(b"key", load=load)
    assert workshop.fetch(b"key") == "engine 1"


def test_a_build_that_fails_halfway_leaves_nothing(tmp_path):
    def build(path):
        path.write_text("half")
        assert not list(tmp_path.glob("*.pt2"))
        raise MemoryError

    with pytest.raises(MemoryError):
        EngineCache(tmp_path).fetch([b"key"], build, Path.read_text)
    assert not list(tmp_path.iterdir())


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(engine_cache, "_MAX_ENGINES", 2)
    workshop = Workshop(tmp_path)
    assert [workshop.fetch(bytes([key])) for key in range(5)][-1] == "engine 5"
    assert len(list(tmp_path.iterdir())) == 2
