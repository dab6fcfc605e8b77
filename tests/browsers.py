"""Real browsers, whose microphone is a private PulseAudio server's. A test speaks into its room."""

import contextlib
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

PROGRAMS = {"chromium": shutil.which("chromium"), "firefox": shutil.which("firefox-esr") or shutil.which("firefox")}


class Room:
    """It is perfectly silent, like a microphone that has not woken up, unless something is played in it."""

    def __init__(self, environment):
        self.environment, self.downloads = environment, Path(environment["HOME"], "downloads")
        self.downloads.mkdir()

    def _playing(self, samples):
        options = "--raw", "--format=float32le", "--rate=16000", "--channels=1", "--device=room", "--latency-msec=100"
        np.asarray(samples, "<f4").tofile(path := f"{self.environment['HOME']}/{time.time_ns()}.raw")
        return subprocess.Popen(["paplay", *options, path], env=self.environment)

    def say(self, samples):
        assert self._playing(samples).wait() == 0

    @contextlib.contextmanager
    def humming(self):
        with self._playing(np.random.default_rng(0).normal(0, 0.002, 120 * 16_000)) as player:
            try:
                yield
            finally:
                player.kill()


@contextlib.contextmanager
def room_in(folder):
    socket = folder / "pulse.socket"
    environment = os.environ | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder), "PULSE_SERVER": f"unix:{socket}"}
    (script := folder / "room.pa").write_text(
        "load-module module-null-sink sink_name=speakers\n"
        "load-module module-null-sink sink_name=room channels=1 rate=48000 norewinds=1\n"
        "load-module module-remap-source master=room.monitor source_name=microphone\n"
        "set-default-sink speakers\n"
        "set-default-source microphone\n"
        f"load-module module-native-protocol-unix socket={socket} auth-anonymous=1\n"
    )
    command = ["pulseaudio", "-n", f"--file={script}", "--exit-idle-time=-1", "--log-level=0"]
    with subprocess.Popen(command, env=environment) as server:
        try:
            while not socket.exists():
                assert server.poll() is None
                time.sleep(0.02)
            yield Room(environment)
        finally:
            server.kill()


def require(*programs):
    if not all(programs) and not os.environ.get("CI"):
        pytest.skip("needs chromium, firefox, pulseaudio and npm on the PATH")


def launch_plain(playwright, name, **options):
    channel = "moz-firefox" if name == "firefox" else None
    return getattr(playwright, name).launch(executable_path=PROGRAMS[name], channel=channel, **options)


def launch(playwright, name, room, may_listen=True):
    options = {"env": room.environment, "downloads_path": room.downloads}
    if name == "chromium":
        options["args"] = ["--use-fake-ui-for-media-stream" + "=deny" * (not may_listen)]
    else:
        options["firefox_user_prefs"] = {
            "media.navigator.permission.disabled": may_listen,
            "media.navigator.streams.fake": False,
            "permissions.default.microphone": 1 if may_listen else 2,
        }
    return launch_plain(playwright, name, **options)


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    require(shutil.which("pulseaudio"))
    with room_in(tmp_path_factory.mktemp("room")) as room:
        yield room


@pytest.fixture(scope="module")
def playwright():
    from playwright.sync_api import sync_playwright  # which only these tests should wait for

    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, playwright, room):
    require(PROGRAMS[request.param])
    with contextlib.closing(launch(playwright, request.param, room)) as browser:
        yield browser
