import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from earmark.cli.demo import CORPUS

TAKE = CORPUS / "test" / "你好" / "m4_0.ogg"


@pytest.fixture
def model(discrete, tmp_path):
    discrete.save(tmp_path / "words.earmark")
    return tmp_path / "words.earmark"


def silence(path):
    soundfile.write(path, np.zeros(8000), 8000)
    return path


def test_help_loads_no_numeric_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "earmark", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "scipy", "matplotlib", "soundfile"}


def test_demo(run):
    status, out, _ = run("demo")
    assert status == 0
    assert "12 of 12 right" in out
    assert "synthetic" in out


def test_recognize_answers_for_good_files_and_names_the_bad(run, model, tmp_path):
    quiet, given = silence(tmp_path / "quiet.wav"), f"{TAKE.parent}/./{TAKE.name}"
    status, out, err = run("recognize", model, given, tmp_path / "gone.wav", quiet, "--json")
    heard, nothing = map(json.loads, out.splitlines())
    assert (heard["path"], heard["best"], len(heard["scores"])) == (given, "你好", 6)
    assert (nothing["word"], nothing["best"]) == (None, None)
    assert status == 1
    assert f"{tmp_path / 'gone.wav'}: cannot be read" in err
    assert run("recognize", model, quiet)[0] == 0


def test_training_lists_every_bad_file_and_keeps_the_old_model(run, corpus, model):
    (corpus / "stop" / "a.wav").touch()
    (corpus / "music" / "b.wav").write_text("not sound")
    before = model.read_bytes()
    status, _, err = run("train", corpus, "-o", model, "--recipe", "discrete")
    assert status == 1
    assert "a.wav: the file is empty" in err
    assert "b.wav: is damaged" in err
    assert model.read_bytes() == before


def test_a_silent_take_is_left_out_but_a_silent_word_is_an_error(run, corpus, model):
    silence(corpus / "stop" / "quiet.wav")
    status, _, err = run("train", corpus, "-o", model, "--recipe", "discrete", "--states", "9", "--symbols", "12")
    assert status == 0
    assert "quiet.wav: is silent" in err
    summary = json.loads(run("info", model, "--json")[1])
    assert (summary["states"], summary["symbols"], summary["trained_on"]["takes"]) == ([9] * 6, [12] * 6, [12] * 6)
    (corpus / "hush").mkdir()
    silence(corpus / "hush" / "1.wav")
    status, _, err = run("train", corpus, "-o", model, "--recipe", "discrete")
    assert status == 1
    assert "every take of 'hush' is silent" in err


def test_training_does_not_overwrite_a_recording(run, corpus):
    status, _, err = run("train", corpus, "-o", corpus / "stop" / "m1_0.ogg")
    assert status == 1
    assert "is not an earmark model" in err


def test_evaluate_shows_confusions_and_failed_files(run, model, corpus):
    shutil.copy(TAKE, corpus / "stop" / "[red]x_0.ogg")
    status, out, _ = run("evaluate", model, corpus)
    assert status == 0
    assert "(72 of 73); 95% interval" in out
    assert ["stop", "你好", "1"] in [line.split() for line in out.splitlines()]
    assert "[red]x_0.ogg" in out
    assert "not heard its speaker" in run("evaluate", CORPUS / "train", "--folds", 2, "--recipe", "discrete")[1]


def test_a_damaged_model_gets_one_line(run, model):
    model.write_bytes(b"PK nonsense")
    status, out, err = run("info", model)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert err.startswith(f"{model}: is damaged")
