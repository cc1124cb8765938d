import pytest

from headcount import HeadcountError
from headcount.settings.server import ServerSettings

CLEAN = "redis_prefix: café\ncameras:\n  - id: gate\n    url: rtsp://cam/live\n    max_side: 640\n"


@pytest.fixture
def load(tmp_path):
    def load(content, **flags):
        path = tmp_path / "headcount.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ServerSettings.load(path, **flags)

    return load


def test_flags_win_over_the_environment_and_that_over_the_file(load, monkeypatch):
    monkeypatch.setenv("HEADCOUNT_PORT", "2")
    monkeypatch.setenv("HEADCOUNT_REDIS_PREFIX", "env")
    settings = load("port: 1\nredis_prefix: file\nmodel: file", port=3, model=None)
    assert (settings.port, settings.redis_prefix, settings.model) == (3, "env", "file")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("redis_prefix", "Redis-Prefix").replace("url", "URL"),
        CLEAN.replace("640", '"640"'),
        f"# Our shop\n---\nversion: 1\n\n{CLEAN}    name:\n\n",
    ],
    ids=["crlf", "bom", "utf-16", "case", "quoted", "extras"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize("typed", ["0123", "1e3", "no", "12:30", "2026-01-05"])
def test_a_password_stays_as_typed(load, typed):
    assert load(f"{CLEAN}    password: {typed}\n").cameras[0].password == typed


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("prot: 80", "prot: unknown setting"),
        ("port: eighty", "port: Input should be a valid integer"),
        ("port: 1\nport: 2", "line 2: this key is given twice"),
        (f"{CLEAN}    password: @hunter2", "line 6: not valid YAML"),
        (f"{CLEAN}    password: *hunter2", "line 6: not valid YAML"),
        ("cameras: [{id: a, url: x, password:hunter2, name: b: c}]", "line 1: not valid YAML"),
        ("cameras: [{id: a, url: 'rtps://a:hunter2@cam'}]", r"cameras\.0\.url: must start with"),
        ("cameras: [{id: a, url: x}, {id: a, url: y}]", "id a is given twice"),
        *(
            (f"port: 1\nhost: !!{tag} hunter2", "line 2: not valid YAML")
            for tag in ("int", "float", "bool", "timestamp", "map", "set", "omap", "python/name:x")
        ),
        ("port:\u00a01\nhost: a", "line 2: not valid YAML.*no-break spaces"),
        ("port: !!int ''", "line 1: not valid YAML"),
        ("- a\n- b", "must hold `key: value` lines"),
        ("version: 2", "reads only `version: 1`"),
        (CLEAN.encode("cp1252"), "not text in UTF-8"),
        ("a: " + "[" * 1000, "nested too deeply"),
        ("#" * 2_000_000, "at most 1 MB"),
        ("host: 0.0.0.0\nrole: api", "needs a token"),
        ("user_header: X-User", "list --trusted-proxies"),
        ("trusted_proxies: proxy.example", "must be addresses or ranges"),
        ("tls_key: key.pem", "needs its certificate"),
        ("role: worker", "role: `worker` keeps its state in Redis"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_bad_file_gets_one_line_with_the_cause(load, content, message):
    with pytest.raises(HeadcountError, match=message) as caught:
        load(content)
    assert "hunter2" not in str(caught.value)
    assert "\n" not in str(caught.value)


def test_any_host_is_allowed_with_a_token(monkeypatch):
    monkeypatch.setenv("HEADCOUNT_TOKEN", "sesame")
    assert ServerSettings.load(host="0.0.0.0").token == "sesame"
