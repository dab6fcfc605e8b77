"""Making takes. The microphone here is real PortAudio, on an ALSA device that reads a file."""

import contextlib
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
import types
import unittest.mock

import numpy as np
import pytest
import soundfile
import soxr
from praatio import textgrid

from earmark import EarmarkError
from earmark.audio import microphone
from earmark.speech.corpus import read_corpus
from earmark.speech.corpus.writing import checked_name

from .speech.test_live import spoken


@contextlib.contextmanager
def with_microphone(samples, folder, *arguments):
    """Start the command. The device copies what it captures into a pipe, and reading that sets its pace."""
    probe = [sys.executable, "-c", "import sounddevice"]
    if sys.platform != "linux" or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs ALSA and PortAudio")
    np.repeat(soxr.resample(np.pad(samples, (0, 160_000)), 16_000, 44_100).clip(-1, 1), 2).astype("<f4").tofile(
        folder / "heard.raw"
    )
    os.mkfifo(folder / "pace")
    paths = f'file "{folder / "pace"}" infile "{folder / "heard.raw"}"'
    (folder / "alsa.conf").write_text(f"pcm.default {{ type file {paths} slave.pcm {{ type null }} }}")
    pace, command = os.open(folder / "pace", os.O_RDWR | os.O_NONBLOCK), [sys.executable, "-m", "earmark", *arguments]
    environment = os.environ | {"ALSA_CONFIG_PATH": str(folder / "alsa.conf")}
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, encoding="utf-8")

    def drain():
        for _ in range(6000):
            time.sleep(0.01)
            with contextlib.suppress(BlockingIOError):
                os.read(pace, 8192)
            if process.poll() is not None:
                break
        process.kill()

    (drainer := threading.Thread(target=drain)).start()
    with process:
        try:
            yield process
        finally:
            process.kill()
            drainer.join()
            os.close(pace)


def test_record_asks_again_for_a_bad_take_and_never_overwrites(discrete, tmp_path):
    (tmp_path / "words" / "stop").mkdir(parents=True)
    (tmp_path / "words" / "stop" / "me_1.wav").write_bytes(b"an earlier take")
    stop, hush = spoken(["stop"], 0.6)[0], np.random.default_rng(0).normal(0, 0.001, 100_000)
    samples = np.concatenate([hush, stop * 30 * (abs(stop) > 0.01), stop, spoken(["music"], 1)[0]])
    with with_microphone(samples, tmp_path, "record", "words", "stop", "music", "--takes", "1") as process:
        out = process.communicate(timeout=120)[0]
    assert out.index("Nothing was heard") < out.index("too loud") < out.index("Saved") < out.index("Done")
    assert (tmp_path / "words" / "stop" / "me_1.wav").read_bytes() == b"an earlier take"
    assert [discrete.recognize(tmp_path / "words" / take).best for take in ("stop/me_2.wav", "music/me_1.wav")] == [
        "stop",
        "music",
    ]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_listening_to_the_microphone_ends_cleanly_on_a_signal(standard, tmp_path, stop):
    standard.save(tmp_path / "m")
    with with_microphone(spoken(["stop", "music"], 1)[0], tmp_path, "listen", "m", "--json") as process:
        events = [json.loads(process.stdout.readline())["word"] for _ in range(2)]
        process.send_signal(stop)
        assert (events, process.wait(60)) == (["stop", "music"], 0)


class PortAudioError(Exception):
    pass


def fake_library(monkeypatch, names=("USB, ALSA",), arriving=(), overflows=False):
    """As sounddevice, in which a query's words must come in order in one device's "name, host API"."""
    systems = list(dict.fromkeys(name.split(", ")[1] for name in names))
    devices = [
        {"index": n, "name": name.split(", ")[0], "hostapi": systems.index(name.split(", ")[1])}
        | {"max_input_channels": 1, "default_samplerate": 8000 + n}
        for n, name in enumerate(names)
    ]

    def query(wanted=None, kind=None):
        if kind is None or wanted is None:
            return devices[0] if kind else devices
        [found] = [each for each in devices if re.search(".*".join(wanted.split()), names[each["index"]], re.I)]
        return found

    def stream(*_, callback):
        for block in arriving:
            callback(block, len(block), None, types.SimpleNamespace(input_overflow=overflows))
        return unittest.mock.Mock()

    library = types.SimpleNamespace(query_devices=query, InputStream=stream, PortAudioError=PortAudioError)
    library.query_hostapis = lambda: [{"name": name} for name in systems]
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    monkeypatch.setattr(microphone, "_PATIENCE_SECONDS", 0.04)
    return library


def test_with_no_device_or_a_broken_sound_system_the_error_suggests_standard_input(monkeypatch, tmp_path):
    library = fake_library(monkeypatch, [])
    with pytest.raises(EarmarkError, match=r"No microphone.*standard input"), microphone.blocks():
        pass
    library.query_devices = unittest.mock.Mock(side_effect=PortAudioError("Error querying device"))
    with pytest.raises(EarmarkError, match=r"Error querying device.*standard input"):
        microphone.microphones()
    (tmp_path / "sounddevice.py").write_text("raise Exception('Error initializing PortAudio')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice")
    with pytest.raises(EarmarkError, match=r"Error initializing.*standard input"):
        microphone.microphones()


def test_dropped_sound_is_reported_and_a_device_that_stops_is_an_error(monkeypatch, caplog):
    fake_library(monkeypatch, arriving=[np.ones((160, 1), "f4")], overflows=True)
    with pytest.raises(EarmarkError, match="unplugged"), microphone.blocks() as (_, blocks):
        list(blocks)
    assert "dropped" in caplog.text


@pytest.mark.parametrize("first", [0, 1])
def test_a_microphone_that_has_given_only_zeros_may_have_been_denied(monkeypatch, caplog, first):
    fake_library(monkeypatch, arriving=[np.full((160, 1), level, "f4") for level in (first, 0, 0, 0, 0)])
    with pytest.raises(EarmarkError), microphone.blocks() as (_, blocks):
        list(blocks)
    assert caplog.text.count("Privacy & Security") == 1 - first


def test_a_microphone_that_is_unplugged_is_waited_for(monkeypatch, caplog):
    library, ready = fake_library(monkeypatch, arriving=[np.ones((160, 1), "f4")] * 2), []
    devices, absences = library.query_devices, iter([True, True, False])
    library._terminate = lambda: None
    library._initialize = lambda: setattr(library, "query_devices", list if next(absences) else devices)
    monkeypatch.setattr(microphone, "_RETRY_SECONDS", 0)
    assert len(list(itertools.islice(microphone.endless(None, lambda: ready.append(1)), 4))) == 4
    assert (len(ready), caplog.text.count("Waiting for it to come back")) == (2, 1)


def test_a_name_finds_a_device_that_several_host_apis_list(monkeypatch):
    fake_library(monkeypatch, [f"{name}, {api}" for api in ("MME", "WASAPI") for name in ("Mic Array", "Mic USB")])
    for query, number in ("usb", 1), ("usb wasapi", 3):
        with microphone.blocks(query) as (rate, _):
            assert rate == 8000 + number
    with pytest.raises(EarmarkError, match="cannot be opened"), microphone.blocks("mic"):
        pass


@pytest.mark.parametrize("name", ["../x", "a/b", "CON", "nul.wav", "<script>", "_x", "", "x" * 300])
def test_a_name_that_cannot_be_stored_safely_is_refused(name):
    with pytest.raises(EarmarkError, match="cannot name a file"):
        checked_name(name)


def test_split_cuts_repeats_into_takes(run, discrete, tmp_path):
    soundfile.write(tmp_path / "long.flac", spoken(["lights on"] * 4, 0.6)[0], 16_000)
    for _ in range(2):
        assert run("split", tmp_path / "long.flac", "--word", "lights on", "-o", tmp_path / "words")[0] == 0
    assert [discrete.recognize(take.path).best for take in read_corpus(tmp_path / "words")] == ["lights on"] * 8


@pytest.mark.parametrize("form", ["audacity", "decimal commas", "long_textgrid", "short_textgrid"])
def test_labels_make_a_corpus_of_a_long_recording(discrete, tmp_path, form):
    samples, times = spoken(words := ["music", "你好", "lights on"], 0.5)
    soundfile.write(tmp_path / "long.wav", samples, 16_000)
    labels = [(start, stop, word) for (start, stop), word in zip(times.tolist(), words, strict=True)]
    if form.endswith("textgrid"):
        grid = textgrid.Textgrid(0, 9)
        for name, entries in ("notes", [(0, 1, "cough")]), ("Words", labels):
            grid.addTier(textgrid.IntervalTier(name, entries, 0, 9))
        grid.save(str(tmp_path / "long.TextGrid"), form, includeBlankSpaces=True)
    else:
        text = "".join(f"{start:f}\t{stop:f}\t{word}\r\n\\\t100.0\t900.0\r\n" for start, stop, word in labels)
        (tmp_path / "long.txt").write_text(text if form == "audacity" else text.replace(".", ","), encoding="utf-16")
    takes = read_corpus(tmp_path)
    assert [answer.best for answer in discrete.recognize_files(takes)] == [take.word for take in takes] == sorted(words)


@pytest.mark.parametrize(
    "text",
    ["0.5,1.25,stop,", '"0.5"\t"1.25"\t"stop"', "5E-01\t1.25e0\tstop", "Session 2.1\nstart;end;word\n0,5;1,25;stop"],
)
def test_labels_as_a_spreadsheet_saves_them(tmp_path, text):
    (tmp_path / "a.wav").touch()
    (tmp_path / "a.txt").write_text(text)
    assert [(take.word, take.span) for take in read_corpus(tmp_path)] == [("stop", pytest.approx((0.35, 1.4)))]


def test_a_damaged_first_label_is_not_taken_for_a_title(tmp_path):
    (tmp_path / "a.wav").touch()
    (tmp_path / "a.txt").write_text("#REF!\t1.25\tstop\n2\t3\tgo")
    with pytest.raises(EarmarkError, match="line 1: is not a label"):
        read_corpus(tmp_path)
