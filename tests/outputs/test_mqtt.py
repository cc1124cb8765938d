"""What a real Mosquitto gets, also when it or the service fails."""

import base64
import hashlib
import itertools
import re
import signal
import socket
from contextlib import closing, contextmanager
from urllib.parse import quote

import jinja2
import pytest
import trustme

from headcount.events import Update, new_event
from headcount.fleet.lease import Lease
from headcount.outputs.mqtt.sink import Mqtt
from headcount.results import ShapeKey
from headcount.runtime.monitor import Monitor
from headcount.runtime.supervisor import Supervisor
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.status import CameraState
from headcount_models.errors import HeadcountError
from tests.rig import media
from tests.rig.servers import PASSWORD, free_port, mosquitto
from tests.rig.service import Service
from tests.rig.site import Site, Stage
from tests.rig.subscriber import Subscriber, retained
from tests.rig.waiting import eventually

pytestmark = pytest.mark.slow

NAME = "a/+/#\0{{ 1 }}"
SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
SHAPES = {
    "zones": [{"id": name, "name": NAME, "points": SQUARE} for name in ("q.1", "q_1")],
    "lines": [{"id": "door", "name": NAME, "points": SQUARE[:2]}],
    "alerts": [{"id": "full", "name": NAME, "above": 5, "for_s": 0}],
}
GATE = CameraSettings(id="gate", name=NAME, url="rtsp://127.0.0.1:1/", **SHAPES)
HALL = AreaSettings(id="hall", name=NAME, doors=[{"camera": "gate", "line": "door"}])
SERVICE, STATE = "headcount/availability", "headcount/camera/gate/state"
SENSORS = "counted in", "counted out", "door in", "door out"


def seeing(count):
    zones = {"q.1": {"count": 2, "dwell_s": 0}, "q_1": {"count": 1, "dwell_s": 0}}
    return CameraState("online", result={"count": count, "zones": zones, "lines": {"door": {}}})


def metric(sink, name):
    return next(each.samples[0].value for each in sink.metrics() if each.name.endswith(name))


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr("headcount.outputs.mqtt.sink._RETRY_S", 0.2)


@contextmanager
def publishing(stage, port, **settings):
    """The sink hears the stage's monitor, and goes by the stage's clock."""
    settings = ServerSettings(**{"mqtt_url": f"mqtt://127.0.0.1:{port}"} | settings)
    with closing(Supervisor()) as tasks:
        with closing(sink := Mqtt(settings, tasks.repeat, stage.clock.steady_s)):
            stage.monitor = Monitor(stage.registry, [sink])
            stage.after(0)
            yield sink
        assert tasks.tasks[0].failures == 0


def shown(stage, state):
    """The clock moves only after the monitor has looked, so that the sink finds the new state."""
    stage.doing["gate"] = state
    stage.after(0)
    stage.after(1)


@pytest.fixture
def stage(tmp_path):
    with Site(tmp_path).staged() as stage:
        stage.registry.add(GATE)
        stage.areas.add(HALL)
        stage.doing["gate"] = seeing(3)
        stage.count("gate", 7, 2)
        yield stage


@pytest.fixture
def port(tmp_path):
    with mosquitto(tmp_path, port := free_port()):
        yield port


def test_states_are_retained_and_sent_on_change_at_most_once_a_second(stage, port):
    with Subscriber(port) as heard, publishing(stage, port):
        heard.wait_for(SERVICE, "online")
        kept = retained(port)
        assert {"count": 3, "in": 7, "out": 2, "alerts": []}.items() <= kept[STATE].items()
        assert {"count": 5, "in": 7, "out": 2}.items() <= kept["headcount/area/hall/state"].items()
        for count in (4, 5, 6):
            stage.doing["gate"] = seeing(count)
            stage.after(0.3)
        heard.wait_for("headcount/events/alert", {"alert": "full", "state": "firing"})
        stage.after(0.3)
        heard.wait_for(STATE, {"count": 6, "alerts": ["full"]})
        assert [each["count"] for each in heard.all(STATE)] == [3, 6]
        assert len(heard.all("headcount/area/hall/state")) == 1

        for _ in range(12):
            stage.after(5)
        eventually(lambda: len(heard.all(STATE)) == 3)
        lives = [each.properties for each in heard.messages if each.topic == STATE]
        assert all(60 < each.MessageExpiryInterval <= 150 for each in lives)


@pytest.mark.parametrize("dead", ["camera", "monitor", "service"])
def test_what_is_dead_leaves_no_count(stage, port, dead):
    with Subscriber(port) as heard, publishing(stage, port) as sink:
        heard.wait_for(SERVICE, "online")
        if dead == "camera":
            shown(stage, CameraState("offline", "refused"))
        elif dead == "monitor":
            stage.clock.wait(11)
        else:
            sink.close()
        for owner in ("camera/gate", "area/hall"):
            heard.wait_for(f"headcount/{owner}/availability", "offline")
            assert retained(port)[f"headcount/{owner}/state"]["count"] is None
        assert heard.last(STATE)["zones"]["q.1"]["count"] is None
        heard.wait_for(SERVICE, "online" if dead == "camera" else "offline")


def test_home_assistant_finds_sensors_that_read_the_states_whatever_their_names(stage, port):
    with Subscriber(port) as heard, publishing(stage, port, mqtt_prefix="shops/north"):
        heard.wait_for("shops/north/availability", "online")
        kept = retained(port)
    configs = {topic: each for topic, each in kept.items() if not topic.startswith("shops/north/")}
    values = []
    for topic, config in configs.items():
        assert re.fullmatch(r"homeassistant/(binary_)?sensor/[\w-]+/[\w-]+/config", topic, re.ASCII)
        assert [kept[each["topic"]] for each in config["availability"]] == ["online"] * 2
        assert (config["availability_mode"], config["device"]["name"]) == ("all", NAME)
        template = jinja2.Template(config["value_template"], undefined=jinja2.StrictUndefined)
        values.append(template.render(value_json=kept[config["state_topic"]]))
    assert sorted(values) == sorted([*"3722172", "OFF", *"572"])
    assert len({config["unique_id"] for config in configs.values()}) == len(configs)


def test_what_is_deleted_loses_its_messages_also_while_the_service_is_down(stage, port):
    def owners():
        return {
            name for topic in retained(port) for name in ("gate", "hall", "other") if name in topic
        }

    with Subscriber(port) as heard:
        heard.client.publish("homeassistant/sensor/other/lamp/config", "{}", retain=True)
        with publishing(stage, port):
            heard.wait_for(SERVICE, "online")
            assert owners() == {"gate", "hall", "other"}
            stage.registry.remove("gate", lambda same: same)
            shown(stage, CameraState())
            eventually(lambda: owners() == {"hall", "other"})
        stage.areas.remove("hall", lambda same: same)
        with publishing(stage, port):
            eventually(lambda: owners() == {"other"})


def test_a_restarted_broker_gets_the_newest_states_and_the_events_that_waited(
    stage, tmp_path, monkeypatch
):
    monkeypatch.setattr("headcount.outputs.mqtt.sink.MAX_WAITING", 1000)
    port = free_port()
    with mosquitto(tmp_path, port) as broker, publishing(stage, port) as sink:
        eventually(lambda: SERVICE in retained(port))
        before = retained(port).keys()
        # A broker that hangs takes nothing, and what it was sent must be sent again.
        broker.send_signal(signal.SIGSTOP)
        shown(stage, seeing(9))
        sink.on_crossings([new_event(number, "crossing", 0) for number in range(1200)])
        eventually(lambda: not sink._connection.has_room)
        broker.kill()
        eventually(lambda: not metric(sink, "up"))
        shown(stage, seeing(8))
        # Up to 20, as many as Mosquitto allows, were already under way.
        assert 180 <= metric(sink, "dropped") <= 200

        # The sink tries again only when told, so that the subscriber is there first.
        sink._broker.port = free_port()
        with mosquitto(tmp_path, port), Subscriber(port) as heard:
            sink._broker.port = port
            heard.wait_for("headcount/events/crossing", {"id": 1199})
            assert [each["value"] for each in heard.all("headcount/events/alert")] == [9]
            assert [each["count"] for each in heard.all(STATE)] == [8]
            assert (retained(port).keys(), metric(sink, "up")) == (before, 1)


def test_the_late_will_of_the_worker_that_led_before_is_undone(stage, port):
    with Subscriber(port) as heard, publishing(stage, port):
        heard.wait_for(SERVICE, "online")
        heard.client.publish(SERVICE, "offline", retain=True)
        eventually(lambda: heard.all(SERVICE) == ["online", "offline", "online"])


def readings(port, state=STATE):
    """Give what Home Assistant's totals of that state read, by the ends of their templates."""
    kept = retained(port)
    configs = (each for topic, each in kept.items() if topic.endswith("/config"))
    return {
        " ".join(re.findall(r"'(\w+)'", template)[-2:]): int(
            jinja2.Template(template).render(value_json=kept[state])
        )
        for each in configs
        if (each["state_topic"], each.get("state_class")) == (state, "total_increasing")
        for template in [each["value_template"]]
    }


def test_home_assistants_totals_rise_by_the_crossings_alone_whatever_is_done_to_the_lines(
    site, port
):
    def count(stage, **lines):
        shapes = [{"id": name, "points": SQUARE[:2]} for name in lines]
        stage.registry.change(
            "gate", lambda _: CameraSettings(id="gate", url=GATE.url, lines=shapes)
        )
        totals = {
            ShapeKey("line", k): {"in": came, "out": went, "since": "0", "heading_deg": heading_deg}
            for k, (came, went, heading_deg) in lines.items()
        }
        stage.store.ledger("gate").save(totals)
        stage.store.flush()

    def read(stage, came, went):
        def has_come():
            shown(stage, seeing(1))
            return {"in": came, "out": went}.items() <= retained(port).get(STATE, {}).items()

        eventually(has_come)
        return [found[name] for name in SENSORS] if (found := readings(port)) else None

    with site.staged() as stage:
        stage.registry.add(GATE)
        count(stage, door=(100, 40, 0), back=(50, 5, 0))
        with publishing(stage, port):
            assert read(stage, 150, 45) == [150, 45, 100, 40]
            count(stage, door=(101, 40, 0))
            assert read(stage, 101, 40) == [151, 45, 101, 40]
            count(stage, door=(42, 101, 180))
            assert read(stage, 42, 101) == [153, 45, 103, 40]
    with site.staged() as stage:
        count(stage, door=(101, 43, 0), side=(1, 0, 0))
        with publishing(stage, port):
            assert read(stage, 102, 43) == [154, 46, 103, 41]


@contextmanager
def installation(folder, port, *cameras, count):
    with Site(folder).staged() as stage:
        for name in cameras:
            stage.registry.add(CameraSettings(id=name, url=GATE.url))
            stage.doing[name] = seeing(count)
        with publishing(stage, port):
            yield stage


def sensors(port):
    """Give the counts that Home Assistant shows, by device. One that is unavailable is 0.

    One whose state has yet to come, or has just been cleared, is -1.
    """
    kept, found = retained(port), []
    for config in (each for topic, each in kept.items() if topic.endswith("/config")):
        up = all(kept.get(each["topic"]) == "online" for each in config["availability"])
        state = kept.get(config["state_topic"], {"count": -1})
        found.append((config["device"]["name"], state["count"] if up else 0))
    return sorted(found)


def test_a_second_installation_with_the_same_prefix_touches_nothing_of_the_first(tmp_path, port):
    both = [("east", 1), ("gate", 1), ("gate", 2), ("west", 2)]
    with installation(tmp_path / "1", port, "gate", "east", count=1):
        eventually(lambda: sensors(port) == both[:2])
        with Subscriber(port) as heard:
            firsts = [each.topic for each in heard.messages if each.retain]
            with installation(tmp_path / "2", port, "gate", "west", count=2) as second:
                eventually(lambda: sensors(port) == both)
                second.registry.remove("gate", lambda same: same)
                second.after(0)
                second.after(1)
                eventually(lambda: sensors(port) == [*both[:2], ("west", 2)])
            eventually(lambda: sensors(port) == [*both[:2], ("west", 0)])
            assert all(len(heard.all(topic)) == 1 for topic in firsts)


def test_an_installation_that_returns_gets_its_topics_back_for_good(tmp_path, port):
    def settled(*stages):
        for stage in stages:
            stage.after(1)
        return sensors(port)

    with installation(tmp_path / "1", port, "gate", "east", count=1):
        eventually(lambda: sensors(port) == [("east", 1), ("gate", 1)])
    with installation(tmp_path / "2", port, "gate", count=2) as second:
        eventually(lambda: sensors(port) == [("east", 0), ("gate", 2)])
        with installation(tmp_path / "1", port, count=1) as first:
            first.doing = {"gate": seeing(1), "east": seeing(1)}
            eventually(lambda: settled(first, second) == [("east", 1), ("gate", 1), ("gate", 2)])
            assert retained(port)[STATE]["count"] == 1
    with installation(tmp_path / "2", port, count=2) as second:
        second.doing["gate"] = seeing(2)
        eventually(lambda: settled(second) == [("east", 0), ("gate", 0), ("gate", 2)])
        assert retained(port)[STATE]["count"] is None


def test_a_start_without_the_config_file_withdraws_no_announcement(tmp_path, port):
    def announced(*cameras):
        with Site(tmp_path).staged(cameras=list(cameras)) as stage, publishing(stage, port):
            eventually(lambda: retained(port).get(SERVICE) == "online")
            return {topic for topic in retained(port) if topic.endswith("/config")}

    assert announced(GATE) == announced() > announced(CameraSettings(id="gate", url=GATE.url))


def test_a_leader_that_wakes_after_its_lease_says_nothing_over_its_successor(
    tmp_path, redis_url, port
):
    site = Site(tmp_path, redis_url)
    with site.staged(cameras=[GATE]) as stage, Subscriber(port) as heard:

        def lead(count):
            stage.store.client.call("DEL", stage.store.client.key("lease", "watch"))
            lease = Lease(stage.store.client, "watch")
            assert lease.take()
            fenced = Stage(stage.store.behind(lease.held), site.settings(), stage.clock)
            fenced.doing["gate"] = seeing(count)
            return fenced

        # It has no thread, so it is frozen whenever the test takes none of its steps.
        old, steps = lead(3), []
        settings = ServerSettings(mqtt_url=f"mqtt://127.0.0.1:{port}")
        sink = Mqtt(settings, lambda *task: steps.append(task[2]), stage.clock.steady_s)
        old.monitor = Monitor(old.registry, [sink])
        old.after(0)
        eventually(lambda: steps[0]() or heard.last(SERVICE) == "online")
        with publishing(new := lead(4), port):
            heard.wait_for(STATE, {"count": 4})
            for seconds in (0, 0, 0, 1, 1, 11):
                new.after(seconds / 2)
                new.after(seconds / 2)
                old.after(0)
                steps[0]()
            sink._closing.set()
            steps[0]()
            shown(new, seeing(5))
            heard.wait_for(STATE, {"count": 5})
            assert [each["count"] for each in heard.all(STATE)] == [3, 4, 5]
            assert set(heard.all(SERVICE)) == {"online"}


def test_crossings_and_states_take_turns_and_fill_the_brokers_window(stage, tmp_path):
    for number in range(40):
        stage.registry.add(CameraSettings(id=f"c{number}", url=GATE.url))
    with (
        mosquitto(tmp_path, port := free_port(), "max_inflight_messages 30") as broker,
        Subscriber(port) as heard,
        publishing(stage, port) as sink,
    ):
        heard.wait_for(SERVICE, "online")
        connection, before = sink._connection, len(heard.messages)
        assert connection._client.socket().getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        broker.send_signal(signal.SIGSTOP)
        stage.doing |= {f"c{number}": seeing(1) for number in range(40)}
        shown(stage, seeing(4))
        eventually(lambda: len(connection.unanswered) == 30)
        sink.on_crossings([new_event(number, "crossing", 0) for number in range(300)])
        broker.send_signal(signal.SIGCONT)
        heard.wait_for("headcount/events/crossing", {"id": 299})
    kinds = [each.topic.rpartition("/")[2] for each in heard.messages[before:]]
    shared = [kind for kind in kinds[kinds.index("crossing") :] if kind != "status"][:100]
    assert (shared.count("crossing") in (75, 76), kinds.count("crossing")) == (True, 300)


@pytest.mark.parametrize(
    ("answer", "logged"), [(b"\x20\x02\x00\x01", "does not speak MQTT 5"), (b"", "has no MQTT 5")]
)
def test_a_broker_without_mqtt_5_is_named(stage, caplog, answer, logged):
    """One of version 3.1.1 answers with the code 1, or only hangs up."""
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        publishing(stage, server.getsockname()[1]) as sink,
    ):
        with server.accept()[0] as client:
            client.recv(1000)
            client.sendall(answer)
        eventually(lambda: not metric(sink, "up"))
        assert logged in caplog.text
        server.close()


@pytest.fixture
def locked(tmp_path):
    """A broker with TLS, and a user who may only write under `headcount`."""
    authority, salt = trustme.CA(), bytes(12)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "tls.pem"
    )
    digest = hashlib.pbkdf2_hmac("sha512", PASSWORD.encode(), salt, 101)
    salt, digest = (base64.b64encode(each).decode() for each in (salt, digest))
    (tmp_path / "users").write_text(f"shop:$7$101${salt}${digest}\n")
    (tmp_path / "rules").write_text("topic readwrite #\nuser shop\ntopic readwrite headcount/#\n")
    plain, secure = free_port(), free_port()
    tls = f"listener {secure} 127.0.0.1", "certfile tls.pem", "keyfile tls.pem"
    with mosquitto(tmp_path, plain, "password_file users", "acl_file rules", *tls):
        yield plain, secure


@pytest.mark.parametrize(
    ("password", "more", "logged"),
    [
        (quote(PASSWORD, safe=""), {}, "it refused homeassistant/"),
        ("", {"mqtt_password": PASSWORD, "mqtt_discovery": False}, "publishing to"),
        ("hunter2", {}, "refused the connection: Not authorized"),
        ("hunter2", {"mqtt_ca_file": None}, "certificate is not trusted"),
    ],
)
def test_tls_and_a_login_work_or_name_the_cause(
    stage, locked, tmp_path, caplog, password, more, logged
):
    caplog.set_level("DEBUG")
    plain, secure = locked
    url = f"mqtts://shop:{password}@127.0.0.1:{secure}"
    with publishing(
        stage, secure, **{"mqtt_url": url, "mqtt_ca_file": tmp_path / "ca.pem"} | more
    ) as sink:
        eventually(lambda: logged in caplog.text)
        if password != "hunter2":
            eventually(lambda: retained(plain).get(SERVICE) == "online")
            assert bool(metric(sink, "dropped")) == (not more)
    assert not any(each in caplog.text for each in (PASSWORD, password or "hunter2"))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"mqtt_url": "mqt://shop:hunter2@broker.example"}, "must start with one of mqtt://"),
        ({"mqtt_url": "mqtt://shop:12/hunter2@broker.example"}, "percent-encode"),
        ({"mqtt_url": "mqtt://shop:hunter2#@broker.example"}, "percent-encode"),
        ({"mqtt_url": "mqtt://shop:hunter2@broker.example", "mqtt_ca_file": "ca"}, "mqtts://"),
        ({"mqtt_prefix": "shops/#"}, "mqtt_prefix"),
    ],
)
def test_a_bad_setting_is_named_without_the_password(settings, named):
    with pytest.raises(HeadcountError, match=named) as refusal:
        ServerSettings.load(**settings)
    assert "hunter2" not in str(refusal.value)


def test_a_running_camera_is_published_and_counts_on_while_the_broker_hangs(
    site, model, no_readers, tmp_path
):
    picture = media.sample_frames(1)[0][120:376, 280:600]
    with (
        mosquitto(tmp_path, port := free_port()) as broker,
        site.running(model, mqtt_url=f"mqtt://127.0.0.1:{port}") as service,
    ):
        service.add("gate", "rtsp://127.0.0.1:1/")
        times_s = (n / 5 for n in itertools.count())

        def published():
            service.show("gate", picture, next(times_s))
            return retained(port).get(STATE, {}).get("count")

        assert eventually(published, 60) > 0
        with Subscriber(port) as heard:
            service.running("gate")._tell(Update("gate", crossings=[new_event(7, "crossing", 0)]))
            heard.wait_for("headcount/events/crossing", {"id": 7})
        broker.send_signal(signal.SIGSTOP)
        before = len(service.results("gate"))
        service.show("gate", picture, *itertools.islice(times_s, 5))
        assert len(service.results("gate")) == before + 5
        assert service.http.get("/readyz").is_success
        broker.send_signal(signal.SIGCONT)


def test_the_will_tells_of_a_service_that_was_killed(tmp_path, port):
    with (
        Subscriber(port) as heard,
        Service(tmp_path, "--mqtt-url", f"mqtt://127.0.0.1:{port}") as service,
    ):
        heard.wait_for(SERVICE, "online")
        service.process.kill()
        heard.wait_for(SERVICE, "offline")
    assert retained(port) == {SERVICE: "offline"}
