"""The page, in Chromium and in Firefox."""

import contextlib
import http.server
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

import earmark
from earmark.cli.demo import CORPUS
from earmark.serve.home.keeper import Keeper
from earmark.speech.decoding.events import Event

from ..browsers import launch
from ..speech.test_live import spoken
from ..speech.test_typed import pytestmark as needs_espeak
from .conftest import running

expect.set_options(timeout=60_000)
HEBREW = "מוזיקה"


@contextlib.contextmanager
def page_of(browser, studio, step=""):
    with contextlib.closing(browser.new_context()) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on(
            "console",
            lambda message: "Content-Security-Policy" in message.text.replace(" ", "-") and faults.append(message.text),
        )
        page.goto(f"{studio.address}#{step}")
        yield page
        assert not faults


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def go(page, step):
    page.get_by_role("navigation").get_by_role("link", name=step).click()
    expect(page.get_by_role("region", name=step)).to_be_visible()


def listen(page):
    button(page, "Listen").click()
    expect(button(page, "Stop")).to_be_visible()


def heard(page, room, word, voice="m1_0"):
    """Say a word, and give the title of the attempt that it makes."""
    count = page.locator("#attempts button").count()
    room.say(spoken([word], 0.1, voice)[0])
    expect(page.locator("#attempts button")).to_have_count(count + 1)
    expect(page.locator("#attempts button").first).to_have_attribute("aria-current", "true")
    return page.locator("#why h2")


@needs_espeak
def test_from_nothing_to_a_working_model(browser, room, empty_studio):
    with page_of(browser, empty_studio) as page, room.humming():
        page.get_by_label("New word", exact=True).fill(f"stop, {HEBREW}")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Try it").click()
        listen(page)
        expect(heard(page, room, "stop")).to_have_text("stop")

        go(page, "Words")
        for count, voice in enumerate(["m1_0", "m1_1", "m2_0"], 1):
            page.keyboard.press("Space")
            expect(page.get_by_text("Say “")).to_be_visible()
            room.say(spoken(["stop"], 0.1, voice)[0])
            expect(page.locator("#takes .take")).to_have_count(count)
        page.get_by_role("button", name="Next").click()
        expect(page.locator("#voice-problem")).to_contain_text("cannot read")
        page.locator("#files").set_input_files(sorted((CORPUS / "train" / "music").iterdir())[:3])
        expect(button(page, "Delete f1_0.ogg")).to_be_visible()
        expect(page.locator("#model-state")).to_have_text("2 words learned")

        go(page, "Try")
        listen(page)
        expect(heard(page, room, "music", "f2_1")).to_have_text(HEBREW)
        expect(heard(page, room, "gracias")).to_have_text("Ignored")
        page.get_by_label("That was").select_option("stop")
        button(page, "Add as a take").dblclick()
        expect(page.locator("#why")).to_contain_text("Now it is taken for")
        expect(heard(page, room, "gracias")).to_have_text("stop")

        go(page, "Use")
        earlier = set(room.downloads.iterdir())
        button(page, "Download").click()
        page.wait_for_timeout(3000)  # Playwright hears of no download from Firefox
        [downloaded] = set(room.downloads.iterdir()) - earlier
        model = earmark.load(downloaded)
    assert dict(zip(model.words, model.trained_on.takes, strict=True)) == {"stop": 4, HEBREW: 3}


def test_a_late_microphone_is_waited_for_and_a_key_is_not_a_word(browser, room, studio):
    with page_of(browser, studio) as page:
        button(page, "stop 12 takes").click()
        page.keyboard.press("Space")
        expect(page.get_by_text("Waiting for the microphone")).to_be_visible()
        page.wait_for_timeout(1000)
        with room.humming():
            expect(page.get_by_text("Say “")).to_be_visible()
            unheard = soundfile.read(CORPUS / "test" / "stop" / "m4_0.ogg")[0]
            click = np.random.default_rng(0).normal(0, 0.3, 2400) * np.exp(-np.arange(2400) / 300)
            room.say(np.concatenate([np.zeros(4000), click, click, np.zeros(24_000), unheard]))
            expect(page.locator("#takes .take")).to_have_count(13)
    newest = studio.call("GET", "takes", word="stop")["takes"][0]
    assert (newest["faults"], newest["seconds"] < 1.5) == ([], True)
    assert studio.hears(studio.folder / "stop" / newest["file"]) == "stop"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such folder names")
def test_markup_stays_text_and_a_refused_microphone_is_explained(playwright, browser, room, studio):
    studio.call("GET", "corpus")
    (studio.folder / "stop").rename(studio.folder / "<img src=x>")
    refusing = launch(playwright, browser.browser_type.name, room, may_listen=False)
    with contextlib.closing(refusing), page_of(refusing, studio) as page:
        page.get_by_role("button", name="<img src=x>").click()
        expect(page.get_by_role("heading", name="<img src=x>")).to_be_visible()
        page.keyboard.press("Space")
        expect(page.locator("#alerts")).to_contain_text("may not use the microphone. Allow it")
        button(page, "Move m1_0.ogg").click()
        page.get_by_role("dialog").get_by_role("combobox").select_option("music")
        page.get_by_role("dialog").get_by_role("button", name="Move").click()
        expect(button(page, "music 13 takes")).to_be_visible()


def test_a_double_click_acts_once_and_every_deletion_can_be_undone(browser, room, studio):
    before = sorted(studio.folder.glob("stop/*"))
    with page_of(browser, studio) as page, room.humming():
        button(page, "stop 12 takes").click()
        button(page, "Delete m1_0.ogg").click()
        expect(page.locator("#takes .take")).to_have_count(11)
        # The second click, on what has moved under the pointer. On a busy machine, a real one may come too late.
        button(page, "Delete m1_1.ogg").dispatch_event("click", {"detail": 2})
        button(page, "Delete m2_0.ogg").click()
        expect(page.locator("#takes .take")).to_have_count(10)
        page.keyboard.press("Space")
        expect(page.get_by_text("Say “")).to_be_visible()
        room.say(spoken(["stop"], 0.1)[0])
        expect(button(page, "Delete me_1")).to_be_visible()
        button(page, "Undo").click()
        expect(page.locator("#takes .take")).to_have_count(12)
        page.keyboard.press("Control+z")
        expect(page.locator("#takes .take")).to_have_count(13)
    assert sorted(studio.folder.glob("stop/*.ogg")) == before


def test_a_file_goes_to_the_word_that_it_was_dropped_on_and_shows_in_another_tab(browser, studio):
    with page_of(browser, studio) as page, page_of(browser, studio) as other:
        dropped = page.evaluate_handle(
            "b => { const d = new DataTransfer(); d.items.add(new File([new Uint8Array(b)], 'mine.ogg')); return d }",
            list((CORPUS / "test" / "stop" / "m4_0.ogg").read_bytes()),
        )
        button(page, "stop 12 takes").dispatch_event("drop", {"dataTransfer": dropped})
        expect(button(other, "stop 13 takes")).to_be_visible()
        assert (studio.folder / "stop" / "mine.ogg").exists()
        if browser.browser_type.name == "chromium":  # only its protocol can drag a real folder
            box, session = button(page, "music 12 takes").bounding_box(), page.context.new_cdp_session(page)
            data = {"files": [str(CORPUS / "test" / "music")], "items": [], "dragOperationsMask": 1}
            for kind in "dragEnter", "dragOver", "drop":
                session.send(
                    "Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": data}
                )
            expect(button(page, "music 14 takes")).to_be_visible()


def test_a_bad_speaker_a_failed_download_and_an_old_tab_are_told_the_true_cause(browser, corpus, standard):
    standard.save(corpus / "words.earmark")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = f"--port={free.getsockname()[1]}"
    with running(corpus, port) as studio, page_of(browser, studio) as page:
        page.get_by_label("Who is speaking").fill("a/b")
        expect(page.locator("#speaker-problem")).to_contain_text("cannot name a file")
        page.get_by_label("Who is speaking").fill("ann")
        expect(page.locator("#speaker-problem")).to_be_empty()
        go(page, "Use")
        expect(page.locator("#snippets pre").first).to_be_visible()
        studio.process.kill()
        button(page, "Dismiss").click()
        button(page, "Download").click()
        expect(page.locator("#alerts")).to_contain_text("The studio has stopped")
        with running(corpus, port):
            expect(page.locator("#alerts")).to_contain_text("token is new at each start")


def test_the_panel_follows_attempts_and_a_correction_keeps_its_choice(browser, room, studio):
    with page_of(browser, studio, "try") as page, room.humming():
        listen(page)
        expect(heard(page, room, "music")).to_have_text("music")
        button(page, "Play").click()
        expect(heard(page, room, "stop")).to_have_text("stop")
        page.get_by_label("That was").select_option("gracias")
        (other := page.locator(".scores button").nth(1)).click()
        expect(other).to_have_attribute("aria-pressed", "true")
        expect(page.get_by_label("That was")).to_have_value("gracias")


def test_a_word_is_renamed_made_strict_and_made_the_wake_word(browser, room, studio):
    with page_of(browser, studio) as page, room.humming():
        button(page, "gracias 12 takes").click()
        button(page, "Rename").click()
        for name in "stop", "hey you":
            page.get_by_label("New name").fill(name)
            page.keyboard.press("Enter")
            if name == "stop":
                expect(page.get_by_role("dialog")).to_contain_text("already is a word")
        expect(page.get_by_role("heading", name="hey you", exact=True)).to_be_visible()
        page.get_by_label("Give this word its own sensitivity").check()
        page.get_by_label("Its sensitivity").fill("0.3")
        go(page, "Try")
        listen(page)
        page.get_by_label("Wake word").select_option("hey you")
        expect(page.locator("#listen-hint")).to_contain_text("first")
        expect(heard(page, room, "stop")).to_have_text("Ignored")
        expect(page.locator("#why")).to_contain_text("counts only after")
        expect(heard(page, room, "gracias")).to_have_text("hey you")
        expect(page.locator("#listen-hint")).to_contain_text("Awake")
        expect(heard(page, room, "stop")).to_have_text("stop")
    assert earmark.load(studio.folder / "words.earmark").word_sensitivities == {"hey you": 0.3}


def test_saved_hits_and_near_misses_take_one_key_each(browser, studio):
    keeper = Keeper(studio.folder / "_heard", 10**8)
    said = [("lights on", "lights on", "word"), ("gracias", "stop", "word"), ("music", "stop", "near miss")] * 2
    for number, (word, taken_for, kind) in enumerate(said):
        samples = spoken([word], 0.1, "m2_1")[0]
        keeper.hear(samples, 16_000, 100 * number)
        keeper.keep(Event(taken_for, 100 * number + 0.5, 100 * number + 1.3, 1, (taken_for,), 0.6, kind))
    with page_of(browser, studio, "review") as page:
        for key, left in ("y", "6"), ("n", "5"), ("1", "4"), ("d", "3"), ("Control+z", "2"), ("s", "3"):
            expect(page.get_by_text(f"1 of {left} recordings")).to_be_visible()
            page.keyboard.press(key)
        expect(page.get_by_text("2 of 3 recordings")).to_be_visible()
        page.keyboard.press("o")
        page.get_by_role("dialog").get_by_role("combobox").select_option("gracias")
        page.get_by_role("dialog").get_by_role("button", name="Move").click()
        expect(page.get_by_text("2 of 2 recordings")).to_be_visible()
    moved = sorted((path.name, path.parent.name) for path in studio.folder.glob("*/2*.wav"))
    assert [folder for _, folder in moved] == ["lights on", "_other_", "music", "_heard", "gracias", "_heard"]


class SlowHub(http.server.BaseHTTPRequestHandler):
    """It sends the start of a file, waits until the test has seen that, and then fails."""

    def do_HEAD(self):
        self.send_response(404 if self.server.is_over.is_set() and self.command == "GET" else 200)
        for name, value in {"Content-Length": 100_000_000, "ETag": '"a"', "X-Repo-Commit": "0" * 40}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        for _ in range(40 * (not self.server.is_over.is_set())):
            self.wfile.write(bytes(1_000_000))
            time.sleep(0.02)
        self.server.is_over.wait()

    def log_message(self, *_):
        pass


def test_a_download_of_whisper_shows_its_progress_and_its_failure(browser, corpus, standard, tmp_path):
    standard.save(corpus / "words.earmark")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), SlowHub) as hub:
        hub.is_over = threading.Event()
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        environment = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": str(tmp_path / "hub")}
        environment["HF_HUB_ETAG_TIMEOUT"] = "10"  # a setting that was meant for another hub may not suit this one
        with running(corpus, **environment, EARMARK_ENCODER="") as studio, page_of(browser, studio, "use") as page:
            try:
                page.get_by_label("Pretrained").check()
                expect(page.locator("#training")).to_contain_text("Downloading Whisper")
                page.wait_for_function("() => document.querySelector('progress').value > 0.2")
            finally:
                hub.is_over.set()
            expect(page.locator("#alerts")).to_contain_text("could not be downloaded")
            expect(page.get_by_label("Standard")).to_be_checked()
            expect(page.locator("#model-state")).to_have_text("6 words learned")
        hub.shutdown()


def test_each_snippet_runs_as_it_is_copied(room, standard, tmp_path):
    shutil.copytree(CORPUS / "train", folder := tmp_path / "my 'words'")
    standard.save(folder / "words.earmark")
    with running(folder) as studio:
        studio.call("PATCH", "settings", wake="lights on")
        codes = {name: snippet["code"] for name, snippet in studio.call("GET", "snippets").items()}
    codes["python"] = shlex.join([sys.executable, "-c", codes["python"]])
    options = {"shell": True, "cwd": tmp_path, "env": room.environment | {"PATH": os.defpath}}
    assert b"Fenster" in subprocess.check_output(codes.pop("recognize"), **options)
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}  # what --run prints goes to standard error
    started = {name: subprocess.Popen(f"exec {code}", **options) for name, code in codes.items()}
    waiting = {name: "You said stop" if name == "run" else "stop" for name in started}
    try:
        for _ in range(20):
            room.say(spoken(["lights on", "stop"], 0.5)[0])
            for name in list(waiting):
                os.set_blocking(started[name].stdout.fileno(), False)
                if waiting[name].encode() in (started[name].stdout.read() or b""):
                    del waiting[name]
            if not waiting and list((folder / "_heard").glob("*_hit_*")):
                break
    finally:
        for process in started.values():
            process.terminate()
            process.wait()
    assert not waiting
    assert list((folder / "_heard").glob("*_hit_*"))
