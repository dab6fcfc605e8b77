"""The real command, past its limits and on computers that do not help."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

import earmark
from earmark.cli.demo import CORPUS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and devices")
STORED = Path(__file__).with_name("stored")
MODEL, TAKE = STORED / "discrete-1.earmark", CORPUS / "test" / "你好" / "m4_0.ogg"
CAPPED = "resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2); resource.setrlimit(resource.RLIMIT_CPU, (30, 30))"


def command(*arguments, first=""):
    code = f"import os, resource\n{first}\nfrom earmark.cli import main; main()"
    return [sys.executable, "-Bc", code, *map(str, arguments)]


def finish(*arguments, first="", stdout=subprocess.PIPE, **variables):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "EARMARK_THREADS": "2"} | variables
    done = subprocess.run(command(*arguments, first=first), stdout=stdout, stderr=subprocess.PIPE, env=environment)
    assert b"Traceback" not in done.stderr
    assert b"Exception ignored" not in done.stderr
    return done


def too_many_words(folder):
    (folder / "list.csv").write_text("path,word\n" + "".join(f"{n}.wav,w{n}\n" for n in range(1001)))
    return "train", folder / "list.csv", "-o", folder / "model"


def too_long_a_clip(folder):
    soundfile.write(folder / "long.flac", np.zeros(4000 * 3600, np.int16), 4000)
    return "recognize", MODEL, folder / "long.flac"


def too_large_a_model(folder):
    with zipfile.ZipFile(folder / "model", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("zeros.npy", bytes(300 << 20))
    return "info", folder / "model"


def an_array_that_lies(folder):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**11,)}
    )
    with zipfile.ZipFile(shutil.copy(MODEL, folder / "model"), "a") as archive:
        archive.writestr("more.npy", header.getvalue())
    return "info", folder / "model"


def grammar(text):
    return lambda _: ("transcribe", MODEL, TAKE, "--grammar", text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (too_many_words, "1,001 different words, and the limit is 1,000"),
        (too_long_a_clip, "longer than 10 minutes"),
        (too_large_a_model, "may unpack to 256 MiB"),
        (an_array_that_lies, "is damaged"),
        (
            grammar("".join(f"A{n} = A{n + 1} A{n + 1};" for n in range(40)) + "A40 = stop" + "+" * 50_000 + "; A0"),
            "2,000 words",
        ),
        (grammar("(" * 5000), "nested too deeply"),
    ],
)
def test_past_a_limit_the_refusal_needs_little_memory_or_time(tmp_path, arguments, message):
    done = finish(*arguments(tmp_path), first=CAPPED)
    assert done.returncode == 1
    assert message in done.stderr.decode()


def test_a_take_of_endless_speech_is_named_and_left_out(corpus, caplog):
    talk = np.concatenate([soundfile.read(path)[0][2500:-2500] for path in sorted(corpus.glob("music/*")) * 3])
    soundfile.write(corpus / "stop" / "m1_9.wav", talk, 16_000)
    assert earmark.train(corpus, "discrete").trained_on.takes == [12] * 6
    assert "m1_9.wav: holds over 10 seconds of speech" in caplog.text


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))", "words.earmark: cannot be written"),
        ("os.fsync = lambda _: os.kill(os.getpid(), 9)", ""),
    ],
    ids=["full disk", "killed"],
)
def test_a_save_that_fails_leaves_the_old_model(tmp_path, mishap, message):
    path = shutil.copy(MODEL, tmp_path / "words.earmark")
    done = finish("train", CORPUS / "test", "-o", path, "--recipe", "discrete", first=mishap)
    assert done.returncode
    assert message in done.stderr.decode()
    assert path.read_bytes() == MODEL.read_bytes()


def test_two_first_runs_at_once_and_one_whose_cache_cannot_be_written(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "shared")}
    both = [subprocess.Popen(command("recognize", MODEL, TAKE), stdout=subprocess.PIPE, env=environment) for _ in "ab"]
    answers = [process.communicate()[0] for process in both]
    later = finish("recognize", MODEL, TAKE, NUMBA_CACHE_DIR=str(tmp_path / "shared"))
    full = "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert b"Compiling" not in later.stderr
    assert "你好" in later.stdout.decode()
    assert answers == [later.stdout] * 2
    assert finish("recognize", MODEL, TAKE, first=full, NUMBA_CACHE_DIR=str(tmp_path / "full")).stdout == later.stdout


def test_a_locale_that_is_not_utf_8(tmp_path):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (tmp_path / "list.csv").write_text(
        "path,word\n" + "".join(f"{p},{p.parent.name}\n" for p in CORPUS.glob("test/*/*")), "utf-8"
    )
    for corpus in CORPUS / "test", tmp_path / "list.csv":
        assert finish("train", corpus, "-o", tmp_path / "model", "--recipe", "discrete", **plain).returncode == 0
    answer = json.loads(finish("transcribe", tmp_path / "model", TAKE, "--grammar", "你好", "--json", **plain).stdout)
    assert (answer["path"], answer["words"]) == (str(TAKE), ["你好"])


@pytest.mark.parametrize(
    "arguments", [("info", MODEL), ("recognize", MODEL, *[TAKE] * 200, "--json")], ids=["short", "long"]
)
def test_output_into_a_closed_pipe_or_a_full_disk(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed, Path("/dev/full").open("wb") as full:
        assert finish(*arguments, stdout=closed, PYTHONUNBUFFERED="").stderr == b""
        assert b"No space left" in finish(*arguments, stdout=full, PYTHONUNBUFFERED="").stderr
