from contextlib import closing
from functools import partial

import pytest

from headcount.store.sqlite.store import SqliteStore
from tests.rig.servers import free_port
from tests.rig.service import Service
from tests.rig.site import SECRET

TOKEN = "sésame"


@pytest.fixture
def cameras(command):
    return partial(command, "cameras")


def stored(folder):
    with closing(SqliteStore(folder)) as store:
        return {name: each.settings for name, each in store.catalogue.cameras().items()}


def test_cameras_move_from_one_data_folder_to_another(cameras, tmp_path):
    first, second, file = tmp_path / "first", tmp_path / "second", tmp_path / "cameras.csv"
    good = "id;url;password\na;rtsp://127.0.0.1:9/a;hunter\n"

    file.write_text(f"{good}b;rtps://u:hunter@127.0.0.1\nc;/hunter.mp4\n")
    refused = cameras("import", file, "--data-dir", first)
    assert refused.failed
    assert all(text in refused.stderr for text in ("line 3: url:", "line 4: url:", "2 errors"))
    assert "hunter" not in refused.stderr

    file.write_text(good)
    assert cameras("import", file, "--data-dir", first, "--dry-run").stdout.startswith("add a\n")
    assert not first.exists()

    # A single process has a Redis only to publish to.
    unused = f"redis://127.0.0.1:{free_port()}"
    done = cameras("import", file, HEADCOUNT_DATA_DIR=str(first), HEADCOUNT_REDIS_URL=unused)
    assert done.stdout == "add a\n1 added, 0 changed, 0 left\n"
    cameras("export", tmp_path / "all.yaml", "--with-secrets", "--data-dir", first)
    cameras("import", tmp_path / "all.yaml", "--data-dir", second)
    assert stored(second) == stored(first)
    assert stored(second)["a"].password == "hunter"


def test_cameras_move_to_and_from_a_running_service(cameras, tmp_path):
    file, url = tmp_path / "cameras.csv", f"rtsp://127.0.0.1:{free_port()}"
    with Service(tmp_path, token=TOKEN) as service:
        service.add("a", f"{url}/a?key=hunter", password="hunter", fps=2)
        service.add("b", f"{url}/hunter@b")
        assert "--server" in cameras("export", file, "--data-dir", tmp_path / "data").stderr
        assert "HEADCOUNT_TOKEN" in cameras("export", file, "--server", service.url).stderr
        refused = cameras("export", file, "--server", service.url, "--with-secrets")
        assert refused.stderr.startswith("error: --with-secrets")

        cameras("export", file, "--server", service.url, HEADCOUNT_TOKEN=TOKEN)
        edited = file.read_text("utf-8").replace(",2,", ",,")
        file.write_text(f"{edited}c,,{url}/c\n", "utf-8")
        done = cameras("import", file, "--server", service.url, HEADCOUNT_TOKEN=TOKEN)
        assert done.stdout == "change a: fps\nleave b\nadd c\n1 added, 1 changed, 1 left\n"

        # Only the service knows that, with the stored password, this name is too long for RTSP.
        file.write_text(f"id,url,username\nd,{url}/d,\na,{url}/new,{'u' * 125}\n")
        refused = cameras("import", file, "--server", service.url, HEADCOUNT_TOKEN=TOKEN)
        assert all(text in refused.stderr for text in ("line 3", "127", "nothing was changed"))

        file.write_text('id,kind,zones\nhall,area,"[{""camera"":""c""}]"\n')
        done = cameras("import", file, "--server", service.url, HEADCOUNT_TOKEN=TOKEN)
        assert done.stdout.startswith("add area hall\n")
        done = cameras("export", file, "--server", service.url, HEADCOUNT_TOKEN=TOKEN)
        assert "3 cameras and 1 area" in done.stdout
        file.write_text(file.read_text("utf-8").replace("hall,area,", "hall,area,Hall"), "utf-8")
        done = cameras("import", file, "--server", service.url, HEADCOUNT_TOKEN=TOKEN)
        assert "change area hall: name\n0 added, 1 changed, 3 left" in done.stdout
        assert service.http.get("/v1/areas/hall").json()["name"] == "Hall"
    after = stored(tmp_path / "data")
    assert list(after) == ["a", "b", "c"]
    assert (after["a"].url, after["a"].password) == (f"{url}/a?key=hunter", "hunter")
    assert (after["a"].fps, after["b"].url) == (5, f"{url}/hunter@b")


def test_cameras_move_to_and_from_a_fleet(cameras, tmp_path, redis_url):
    file, fleet = tmp_path / "cameras.csv", ("--redis-url", redis_url, "--redis-prefix", "moving")
    env = {"HEADCOUNT_SECRET_KEY": "a key that is long enough", "HEADCOUNT_DATA_DIR": str(tmp_path)}
    file.write_text("id,url,password\na,rtsp://127.0.0.1:9/a,hunter\nb,rtsp://127.0.0.2:9/b,\n")

    refused = cameras("import", file, *fleet, HEADCOUNT_ALLOWED_HOSTS="127.0.0.1", **env)
    assert "line 3: url: its host is not among" in refused.stderr
    refused = cameras("import", file, *fleet, HEADCOUNT_MAX_CAMERAS="1", **env)
    assert "line 3: from here on" in refused.stderr
    assert "no camera to export" in cameras("export", tmp_path / "all.csv", *fleet, **env).stderr

    assert cameras("import", file, *fleet, **env).stdout.endswith("2 added, 0 changed, 0 left\n")
    env |= {"HEADCOUNT_ROLE": "api", "HEADCOUNT_REDIS_URL": redis_url}
    cameras("export", tmp_path / "all.csv", "--with-secrets", *fleet[2:], **env)
    assert "a,,rtsp://127.0.0.1:9/a,,hunter," in (tmp_path / "all.csv").read_text("utf-8")
    assert not stored(tmp_path)


def test_an_imported_area_counts_from_its_import_and_is_exported(cameras, site, tmp_path):
    file, again, env = (
        tmp_path / "site.yaml",
        tmp_path / "again.csv",
        {"HEADCOUNT_SECRET_KEY": SECRET},
    )
    line = "{id: door, points: [[0, 0.5], [1, 0.5]]}"
    file.write_text(f"cameras: [{{id: gate, url: 'rtsp://127.0.0.1:9/a', lines: [{line}]}}]")
    cameras("import", file, *site.flags, **env)
    with site.staged() as stage:
        stage.count("gate", 50, 10)
    file.write_text("areas: [{id: shop, doors: [{camera: gate, line: door}]}]")
    assert cameras("import", file, *site.flags, **env).stdout.startswith("add area shop\n")
    with site.staged() as stage:
        stage.after(0)
        stage.count("gate", 53, 11)
        totals = stage.areas.get("shop").state.totals
    assert (totals["in"], totals["out"]) == (3, 1)
    cameras("export", again, *site.flags, **env)
    assert "leave gate\nleave area shop\n" in cameras("import", again, *site.flags, **env).stdout
