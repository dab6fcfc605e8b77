"""The studio's API, through its real server."""

import contextlib
import io
import json
import os
import queue
import shutil
import zipfile
from urllib.parse import urlencode

import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import earmark
from earmark.audio.sound import Sound
from earmark.audio.wav import as_wav
from earmark.cli.demo import CORPUS
from earmark.export import onnx_bytes
from earmark.serve.studio import server
from earmark.serve.studio.guard import MOST_UPLOAD_BYTES
from earmark.serve.studio.live import Trial
from earmark.speech.corpus import read_corpus
from earmark.speech.corpus.writing import add_file

from ..browsers import require
from ..speech.test_live import spoken
from .conftest import running

STOP = (CORPUS / "test" / "stop" / "m4_0.ogg").read_bytes()


def contents(folder):
    return sorted((take.word, take.path.read_bytes()) for take in read_corpus(folder))


def stream(studio, path, samples, **query):
    with connect(f"ws://{studio.host}/api/{path}?{urlencode(query | {'token': studio.token})}", proxy=None) as socket:
        with contextlib.suppress(ConnectionClosed):  # a take ends by itself
            for block in np.array_split(samples, 100):
                socket.send(block.astype("<f4").tobytes())
            socket.send("end")
        return [json.loads(message) for message in socket]


def test_only_its_own_page_with_the_token_is_answered(studio):
    def status(path="api/corpus", token=studio.token, **headers):
        return httpx.get(f"http://{studio.host}/{path}", params={"token": token}, headers=headers, trust_env=False)

    assert status().status_code == status(Origin=f"http://{studio.host}").status_code == 200
    assert [status(token=token).status_code for token in ("", "wrong", "é")] == [401] * 3
    assert status("", token="").status_code == 401
    for headers in {"Host": "example.test"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}:
        assert status(**headers).status_code == 403
    assert "default-src 'self'" in status("").headers["Content-Security-Policy"]
    for token, origin in ("wrong", None), (studio.token, "http://example.test"):
        with pytest.raises(InvalidStatus):
            connect(f"ws://{studio.host}/api/listen?rate=16000&token={token}", origin=origin, proxy=None)


def test_unsafe_names_and_bad_uploads_are_refused_and_leave_nothing(empty_studio):
    for word in "../x", "CON", "a/b", "<script>", ".earmark", " ":
        assert "cannot name a file" in empty_studio.refusal("POST", "words", word=word)
        assert "cannot name a file" in empty_studio.refusal("POST", "takes", STOP, word=word)
        assert "cannot name a file" in empty_studio.refusal("POST", "takes", STOP, word="stop", speaker=word)
    assert empty_studio.refusal("POST", "takes", b"text", word="a", name="my.wav").startswith("my.wav: is damaged")
    assert "at most 50 MB" in empty_studio.refusal("POST", "takes", bytes(MOST_UPLOAD_BYTES + 1), word="a")
    assert "at most 50 MB" in empty_studio.refusal("POST", "takes", (bytes(10**6) for _ in range(51)), word="a")
    assert [path.name for path in empty_studio.folder.parent.rglob("*")] == ["new", ".earmark"]


@pytest.mark.parametrize("is_flat", [False, True])
def test_moving_deleting_and_undoing_lose_nothing(tmp_path, is_flat):
    for path in (CORPUS / "test").glob("*/*"):
        place = tmp_path / (f"{path.parent.name}_{path.name}" if is_flat else f"{path.parent.name}/{path.name}")
        place.parent.mkdir(exist_ok=True)
        shutil.copy(path, place)
    before, paths = contents(tmp_path), sorted(tmp_path.rglob("*.ogg"))
    with running(tmp_path) as studio:
        first, second = studio.call("GET", "takes", word="stop")["takes"]
        moved = studio.call("PATCH", f"takes/{first['id']}", word="Music")  # which has a file of the same name
        ticket = studio.call("DELETE", f"takes/{second['id']}")["undo"]
        assert [word for word, _ in contents(tmp_path) if word in ("music", "stop")] == ["music"] * 3
        assert studio.needs()["stop"] == (0, 3)
        assert "no longer there" in studio.refusal("DELETE", f"takes/{second['id']}")
    with running(tmp_path) as studio:  # the first was killed
        studio.call("POST", f"undo/{ticket}")
        studio.call("POST", f"undo/{moved['undo']}")
        assert "no longer" in studio.refusal("POST", f"undo/{ticket}")
    assert (contents(tmp_path), sorted(tmp_path.rglob("*.ogg"))) == (before, paths)


def test_an_undone_deletion_returns_to_its_own_folder_and_spares_a_newer_take(studio):
    (own := studio.folder / "stop" / "ann").mkdir()
    (own / "a_1.ogg").write_bytes(STOP)
    newest = studio.call("GET", "takes", word="stop")["takes"][0]
    ticket = studio.call("DELETE", f"takes/{newest['id']}")["undo"]
    own.mkdir()
    (own / "a_1.ogg").write_bytes(b"newer")
    studio.call("POST", f"undo/{ticket}")
    assert [path.read_bytes() for path in sorted(own.iterdir())] == [b"newer", STOP]


def test_a_phrase_with_a_pause_in_it_is_one_take(empty_studio):
    samples, times = spoken(["music", "stop"], 0.7)
    [take] = stream(empty_studio, "record", samples, word="a", rate=16_000)
    assert take["seconds"] > times[1, 1] - times[0, 0]


def test_a_streamed_take_is_on_disk_when_it_is_reported(empty_studio, discrete):
    [take] = stream(empty_studio, "record", spoken(["stop"], 1)[0], word="stop", rate=16_000)
    assert discrete.recognize(empty_studio.folder / "stop" / take["file"]).word == "stop"
    assert empty_studio.needs() == {"stop": (1, 2)}
    [reply] = stream(empty_studio, "record", np.zeros(16_000), word="stop", rate=16_000)
    assert "Nothing was heard" in reply["error"]


@pytest.mark.parametrize("trouble", ["key", "late"])
def test_neither_the_click_of_a_key_nor_a_late_start_is_taken_for_the_word(empty_studio, trouble):
    rng, (word, [(start, end)]) = np.random.default_rng(0), spoken(["stop"], 0.1)
    samples = np.pad(word, 40_000) + rng.normal(0, 0.003, len(word) + 80_000)
    if trouble == "late":
        samples[:16_000] = 0
    for at in (2000, 4500) * (trouble == "key"):
        samples[at : at + 1600] += rng.normal(0, 0.3, 1600) * np.exp(-np.arange(1600) / 300)
    [take] = stream(empty_studio, "record", samples, word="stop", rate=16_000)
    assert take["faults"] == []
    assert take["seconds"] == pytest.approx(end - start + 0.5, abs=0.25)


def wav(samples):
    return as_wav(Sound.of(samples.clip(-1, 1), 16_000))


def test_only_good_takes_count_and_each_of_the_others_says_why(empty_studio):
    word = spoken(["stop"], 0.5)[0]
    uploads = [
        (0 * word, ["is silent"]),
        (99 * word, ["is clipped"]),
        (spoken(["stop"] * 12, 0.8)[0], ["holds 12 utterances"]),
        (spoken(["music", "gracias"] * 15, 0.05)[0], ["holds over 10 seconds"]),
        (music := spoken(["music"], 0.5)[0], []),
        (music, ["is a copy of 4.wav"]),
        (music / 2, ["is a copy of 4.wav"]),
    ]
    for number, (samples, faults) in enumerate(uploads):
        take = empty_studio.call("POST", "takes", wav(samples), word="a", name=f"{number}.wav")
        assert [own[: len(fault)] for own, fault in zip(take["faults"], faults, strict=True)] == faults
    (empty_studio.folder / "empty").mkdir()
    (empty_studio.folder / "a" / "broken.wav").write_bytes(b"not audio")
    assert empty_studio.needs() == {"a": (8, 2), "empty": (0, 3)}
    assert empty_studio.trained()["words"] == ["a"]
    assert earmark.load(empty_studio.folder / "words.earmark").trained_on.takes == [2]  # the clipped one is usable


@pytest.mark.parametrize(
    ("name", "stored"),
    [("Grüße 2.ogg", "Grüße 2.ogg"), ("../../x.ogg", "x.ogg"), (".a?b.ogg", "a_b.ogg"), ("memo", "memo.wav")],
)
def test_an_added_file_keeps_its_name(tmp_path, name, stored):
    paths = [add_file(tmp_path, "stop", name, STOP, Sound.of(np.ones(800), 8000)) for _ in range(2)]
    assert paths[0] == tmp_path / "stop" / stored
    assert sorted(take.path for take in read_corpus(tmp_path)) == sorted(set(paths)) != paths[:1]
    assert (paths[0].read_bytes() == STOP) == stored.endswith(".ogg")


def test_a_bad_label_file_is_named_and_the_rest_shows(studio):
    (studio.folder / "long.ogg").write_bytes(STOP)
    (studio.folder / "long.txt").write_text("0.1\t0.5\tstop\n0.5\tnonsense\n")
    corpus = studio.call("GET", "corpus")
    assert "long.txt, line 2" in corpus["problems"][0]
    assert (len(corpus["words"]), corpus["model"]["is_current"]) == (6, True)


def test_a_wake_word_holds_commands_back_and_reaches_the_snippets(studio):
    studio.call("PATCH", "settings", wake="Gracias")
    replies = stream(studio, "listen", spoken(["stop", "gracias", "music", "stop"], 1.2)[0], rate=16_000)
    heard = [(reply["word"], reply["kind"]) for reply in {reply["id"]: reply for reply in replies}.values()]
    assert heard == [(None, "word"), ("gracias", "wake"), ("music", "word"), (None, "word")]
    assert studio.call("GET", "snippets")["listen"]["code"].endswith(" --wake=gracias")


def test_a_new_model_takes_over_in_mid_word_and_nothing_is_heard_twice(standard):
    samples, times = spoken(["music", "stop", "gracias"], 1.2)
    trial, attempts = Trial(standard.remove("stop"), None, 16_000), []
    cuts = [round(16_000 * time) for time in (times[1].mean(), times[1, 1] + 0.9)]
    for part in np.split(samples.astype(np.float32), cuts):
        attempts += [each for block in np.array_split(part, 20) for each in trial.push(block, False)]
        trial.switch(standard, None)
    attempts += trial.push(part[:0], True)
    assert [each.word for each in {each.id: each for each in attempts}.values()] == ["music", "stop", "gracias"]


def test_attempts_are_heard_explained_and_kept(studio):
    samples, times = spoken(["music", "stop"], 1.2)
    replies = stream(studio, "listen", np.concatenate([samples, spoken(["gracias"], 1.2)[0][::-1]]), rate=16_000)
    attempts = list({reply["id"]: reply for reply in replies}.values())
    assert [attempt["word"] for attempt in attempts] == ["music", "stop", None]
    why = studio.call("GET", f"attempts/{attempts[1]['id']}")
    assert why["scores"][0][0] == why["aligned"] == "stop"
    assert attempts[1]["start"] + np.array([why["states"][0][0], why["states"][-1][1]]) == pytest.approx(
        times[1], abs=0.15
    )
    take = studio.call("POST", f"attempts/{attempts[1]['id']}/take", word="stop")
    assert earmark.load(studio.folder / "words.earmark").recognize(studio.folder / "stop" / take["file"]).word == "stop"
    assert studio.call("POST", "attempts", STOP, sensitivity=1)["word"] == "stop"
    assert studio.call("POST", "attempts", STOP, sensitivity=0)["word"] is None


def test_removing_a_word_leaves_a_folder_that_holds_other_things(empty_studio):
    (folder := empty_studio.folder / "taxes").mkdir()
    for name in "2026.pdf", ".DS_Store":
        (folder / name).write_text("mine")
    assert "holds 2026.pdf, so it stays" in empty_studio.refusal("DELETE", "words", word="taxes")
    (folder / "2026.pdf").unlink()
    empty_studio.call("DELETE", "words", word="taxes")
    assert not folder.exists()


def test_the_launch_page_is_private_and_where_a_sandboxed_browser_can_read_it(tmp_path, monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr(server.Path, "home", lambda: tmp_path)
    monkeypatch.setattr(server.webbrowser, "open", opened.put)
    remove = server._open_browser("http://127.0.0.1:1/?token=secret")
    [page] = tmp_path.glob("[!.]*/open.html")
    assert opened.get(timeout=10) == page.as_uri()
    assert "token=secret" in page.read_text()
    assert os.name == "nt" or not page.parent.stat().st_mode & 0o077
    remove()
    assert not list(tmp_path.iterdir())


def test_the_exports_have_the_sensitivity_that_was_just_chosen(studio, standard):
    require(shutil.which("npm"))
    studio.call("PATCH", "settings", sensitivity=0.8)
    graph, page = studio.http.get("onnx").content, zipfile.ZipFile(io.BytesIO(studio.http.get("page").content))
    assert graph == page.read("words.onnx") == onnx_bytes(earmark.load(studio.folder / "words.earmark"))
    assert graph != onnx_bytes(standard)
    assert {"index.html", "earmark.js", "onnxruntime.wasm"} < set(page.namelist())
    assert all(entry.external_attr >> 16 & 0o004 for entry in page.infolist())
