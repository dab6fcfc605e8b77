"""Things that happen: programs, and real HTTP and MQTT servers on loopback."""

import http.server
import json
import os
import queue
import re
import shlex
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import soundfile
from paho.mqtt import client as paho

from earmark import EarmarkError, Event
from earmark.cli.demo import CORPUS
from earmark.serve.home.actions import Actions
from earmark.serve.home.settings import PASSWORD_VARIABLE, Settings

from .speech.test_live import spoken

HOSTILE = 'a/b #"$(x)" ../?&'
WORDS = ["on", "off", "lights", HOSTILE]
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def event(*words, kind="word"):
    return Event(" ".join(words), 1.0, 2.0, 0.9, words, 0.8, kind)


@contextmanager
def acting(folder, text):
    (folder / "actions.toml").write_text(text, "utf-8")
    actions = Actions(Settings.read(folder / "actions.toml"), WORDS)
    try:
        yield actions
    finally:
        actions.close()


def test_the_actions_that_match_run_and_a_failure_is_reported(tmp_path, caplog):
    def run(name):
        code = f"import sys; open({name!r}, 'a').write(sys.argv[1])"
        return f"run = {json.dumps([sys.executable, '-c', code, '{word};'])}\n"

    text = f'[[action]]\nsay = "lights (on | off)"\n{run("some")}[[action]]\non = "wake"\n{run("wake")}'
    with acting(
        tmp_path, text + f'[[action]]\nsay = "off"\nrun = {json.dumps([sys.executable, "-c", "exit(3)"])}'
    ) as actions:
        for each in event("lights", "on"), event("lights"), event("off"), event(HOSTILE, kind="wake"):
            actions(each)
        actions.wait()
    assert [(tmp_path / name).read_text() for name in ("some", "wake")] == ["lights on;", f"{HOSTILE};"]
    assert "failed for 'off', with status 3" in caplog.text


def test_a_slow_server_stalls_nothing_and_words_stay_text(tmp_path, caplog):
    may_answer, got = threading.Event(), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            got.append(
                (self.path, self.headers["Token"], json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            )
            may_answer.wait(60)
            self.send_response(302 if "off" in self.path else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/say/{{word}}?x=1"
        with acting(tmp_path, f'[[action]]\nurl = "{url}"\nheaders.Token = "t"\njson.said = ["{{word}}"]') as actions:
            for word in HOSTILE, "off":
                actions(event(word))
            may_answer.set()
            actions.wait()
        server.shutdown()
    quoted = "a%2Fb%20%23%22%24%28x%29%22%20%2E%2E%2F%3F%26"
    assert got == [(f"/say/{quoted}?x=1", "t", {"said": [HOSTILE]}), ("/say/off?x=1", "t", {"said": ["off"]})]
    assert "the request for 'off' failed (status 302)" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[action]\n", r"is not TOML.*line 1"),
        ("[[actions]]", "has 'actions'"),
        ('[[action]]\nsay = "on"', "action 1: does nothing"),
        ('[[action]]\nsay = "dim"\nurl = "http://127.0.0.1"', "action 1: The grammar has 'dim'"),
        ('[[action]]\nrun = "no-such-program"', "is not a program"),
        ("[[action]]\nrun = [1]", "'run' cannot be"),
        ('[[action]]\nurl = "file:///x"', "its url must be"),
        ('[[action]]\ntopic = "a"', r"needs an \[mqtt\] table"),
        ('[mqtt]\n[[action]]\ntopic = "a/#"', "may not hold"),
        ('[mqtt]\npassword = "x"', "has 'password', and may have only.*password_file"),
        ('[mqtt]\nca_file = "gone.pem"', "ca_file is wrong"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_anything_is_heard(tmp_path, text, message):
    with pytest.raises(EarmarkError, match=f"actions.toml.*{message}"), acting(tmp_path, text):
        pass


class Broker:
    def __init__(self, folder, *lines):
        if not MOSQUITTO:
            pytest.skip("needs Mosquitto")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        own = ["user root"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        (folder / "broker.conf").write_text(
            "\n".join([*own, f"listener {self.port} 127.0.0.1", *(lines or ["allow_anonymous true"])])
        )
        self._folder = folder

    def __enter__(self):
        self._process = subprocess.Popen([MOSQUITTO, "-c", "broker.conf"], cwd=self._folder, stderr=subprocess.DEVNULL)
        for _ in range(200):
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", self.port)):
                    break
            time.sleep(0.05)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def watched(self, prepare=lambda client: None):
        """Yields a function that waits for the next message on a topic."""
        messages, client, is_ready = queue.Queue(), paho.Client(paho.CallbackAPIVersion.VERSION2), threading.Event()
        client.on_message, client.on_subscribe = lambda _, __, message: messages.put(message), lambda *_: is_ready.set()
        prepare(client)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.loop_start()
        assert is_ready.wait(30)
        yield lambda topic: next(
            each.payload.decode() for each in iter(lambda: messages.get(timeout=30), None) if each.topic == topic
        )
        client.disconnect()


def test_mqtt_is_announced_outlives_its_broker_and_sends_nothing_late(tmp_path, caplog):
    broker = Broker(tmp_path)
    text = f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}\n[[action]]\ntopic = "said/{{word}}"'
    with acting(tmp_path, text) as actions:
        for _ in range(2):
            actions(event("off"))
            with broker, broker.watched() as message:
                entity = json.loads(message("homeassistant/event/earmark/config"))
                assert message(entity["availability_topic"]) == "online"
                actions(event(HOSTILE))
                assert json.loads(message(entity["state_topic"]))["event_type"] == HOSTILE in entity["event_types"]
                assert message('said/a_b _"_(x)" .._?&') == HOSTILE
            time.sleep(0.3)
    assert caplog.text.count("said/off: 'off' is not sent") == 2


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs OpenSSL's command")
def test_mqtt_with_tls_and_a_password(tmp_path, monkeypatch, caplog):
    broker = Broker(tmp_path, "certfile ca.pem", "keyfile key.pem", "password_file users")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=x"
    certify += " -addext subjectAltName=IP:127.0.0.1"
    for command in certify, "mosquitto_passwd -b -c users ann secret":
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "password").write_text("secret\n")
    text = f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}\nusername = "ann"\n'

    def prepare(client):
        client.tls_set(str(tmp_path / "ca.pem"))
        client.username_pw_set("ann", "secret")

    monkeypatch.setenv(PASSWORD_VARIABLE, "wrong")
    with broker, broker.watched(prepare) as message:
        for more, complaint in (
            ("tls = true", "certificate is not trusted"),
            ('ca_file = "ca.pem"', "refuses the connection"),
        ):
            with acting(tmp_path, text + more):
                assert complaint in caplog.text
        with acting(tmp_path, text + 'ca_file = "ca.pem"\npassword_file = "password"'):
            assert message("earmark/status") == "online"
        assert message("earmark/status") == "offline"


def test_the_lamp_in_the_docs_is_switched(run, tmp_path, monkeypatch):
    """With recordings in place of the microphone, and a broker on a free port."""
    page = (Path(__file__).parents[1] / "docs" / "lamp.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    for word, stand_in in ("hey lamp", "gracias"), ("lights on", "lights on"), ("lights off", "music"):
        shutil.copytree(CORPUS / "train" / stand_in, tmp_path / "words" / word)
    soundfile.write("said.wav", spoken(["music", "gracias", "lights on", "gracias", "music"], 0.8)[0], 16_000)
    with Broker(tmp_path) as broker, broker.watched() as message:
        settings = re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]
        Path("lamp.toml").write_text(settings.replace('"localhost"', f'"127.0.0.1"\nport = {broker.port}'))
        for line in re.findall(r"^\$ earmark ((?:train|listen) .*)", page, re.MULTILINE):
            assert run(*shlex.split(line), *["said.wav"] * line.startswith("listen"))[0] == 0
        assert [message("cmnd/lamp/POWER") for _ in range(2)] == ["ON", "OFF"]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_service_in_the_docs(tmp_path):
    [unit] = re.findall(r"```ini\n(.*?)```", (Path(__file__).parents[1] / "docs" / "lamp.md").read_text("utf-8"), re.S)
    (program := tmp_path / "earmark" / "bin" / "earmark").parent.mkdir(parents=True)
    program.touch(0o755)
    (path := tmp_path / "earmark.service").write_text(unit.replace("%h", str(tmp_path)))
    done = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert (done.returncode, "earmark" in done.stderr) == (0, False), done.stderr
