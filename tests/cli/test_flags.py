from importlib import import_module

import pytest
from typer.main import get_command

from headcount.cli import app
from headcount.settings.server import ServerSettings

WITHOUT_FLAGS = {
    *("token", "read_token", "secret_key", "previous_secret_key", "mqtt_password"),
    *("cameras", "areas", "destinations"),
}


def options(name):
    return {option.name: option for option in get_command(app).commands[name].params}


@pytest.mark.parametrize("name", ["serve", "demo"])
def test_every_setting_but_the_secrets_and_lists_has_a_flag(name):
    assert options(name).keys() == ServerSettings.model_fields.keys() - WITHOUT_FLAGS | {"config"}


def test_help_shows_the_fields_meaning_and_default():
    serve, analyze = options("serve"), options("analyze")
    assert (serve["port"].help, serve["port"].show_default) == ("0 takes a free one.", "8080")
    assert (serve["redis_url"].metavar, serve["redis_url"].show_default) == ("URL", False)
    assert [analyze[name].show_default for name in ("fps", "carry")] == ["5", "no-carry"]


def test_flags_of_every_type_reach_the_settings(command, monkeypatch, tmp_path):
    ran = []
    module = import_module("headcount.cli.serve")
    monkeypatch.setattr(module, "_run", lambda settings, _: ran.append(settings))
    given = "--port 0 --no-nvdec --gallery-minutes 1.5 --device cpu --allowed-hosts a.example"
    command("serve", *given.split(), "--data-dir", tmp_path, HEADCOUNT_MAX_STREAMS="3")
    (got,) = ran
    assert (got.port, got.nvdec, got.gallery_minutes, got.device) == (0, False, 1.5, "cpu")
    assert (got.allowed_hosts.names, got.data_dir, got.max_streams) == (("a.example",), tmp_path, 3)
    assert "model" not in got.model_fields_set
