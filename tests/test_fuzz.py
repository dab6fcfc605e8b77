"""Whatever a file holds, a reader gives an answer or an `EarmarkError`."""

import contextlib
import copy
import io
import json
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import earmark
from earmark import hmm, studies
from earmark.cli.info import info
from earmark.hmm import families
from earmark.speech.corpus import read_corpus
from earmark.studies.symbol_text import read_sequences

STORED = Path(__file__).with_name("stored")
thorough = settings(max_examples=10 * settings().max_examples)
ODD = [
    None,
    True,
    -1,
    0,
    1,
    0.5,
    10**9,
    10**400,
    1e308,
    float("inf"),
    float("nan"),
    "",
    "auto",
    "\ud800",
    "\x1b",
    [],
    {},
    [[1]],
]
TEXTGRID = """File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n1
"IntervalTier"\n"words"\n0\n1\n1\n0\n1\n"a"\n"""
LONG_TEXTGRID = """File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = 1\ntiers? <exists>\nsize = 1
item []:\n item [1]:\n class = "IntervalTier"\n name = "words"\n xmin = 0\n xmax = 1\n intervals: size = 1
intervals [1]:\n xmin = 0\n xmax = 1\n text = "a"\n"""
SPLINTERS = st.sampled_from([*'\n\r\t ,;|"#\\/.-~\0{[', "9" * 400, "nan", "1e999", "٣", "\ufeff", "text", "_other_"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    soundfile.write(folder / "a.wav", np.zeros(8000), 8000)
    return folder


def places(value, path=()):
    """The path of keys to everything in some JSON."""
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, member in members for place in ((*path, key), *places(member, (*path, key)))]


def spoiled_archive(source, target, data):
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if data.draw(st.booleans()):
        header = json.loads(members["header.json"])
        *path, key = data.draw(st.sampled_from(places(header)))
        reduce(getitem, path, header)[key] = copy.deepcopy(data.draw(st.sampled_from(ODD)))
        members["header.json"] = json.dumps(header)
    else:
        name = data.draw(st.sampled_from(sorted(members.keys() - {"header.json"})))
        array = np.load(io.BytesIO(members.pop(name)))
        filled = [np.full(array.shape, value) for value in (0, 1, -1, 99, 1e5, 1e-300, 1e300, True)]
        if (
            changed := data.draw(st.sampled_from([None, array[1:], array.T, array[::-1], array.ravel(), *filled]))
        ) is not None:
            np.save(content := io.BytesIO(), changed)
            members[name] = content.getvalue()
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return target


def opened(load, path):
    """None if it is refused, which must be with a message that names the file."""
    try:
        return load(path)
    except earmark.EarmarkError as error:
        assert str(error).startswith(f"{path}: ")
        return None


@pytest.mark.parametrize("name", ["discrete-2", "standard-1", "standard-2", "standard-3", "pretrained-2"])
@settings(max_examples=2 * settings().max_examples)  # each that opens is run on sound as well
@given(st.data())
def test_a_model_file_that_opens_works(folder, request, name, data):
    if name.startswith("pretrained"):
        request.getfixturevalue("whisper")
    if not (model := opened(earmark.load, path := spoiled_archive(STORED / f"{name}.earmark", folder / "model", data))):
        return
    with contextlib.redirect_stdout(io.StringIO()):
        info(path, json=True)
        info(path)
    try:
        model.acoustic.encoder.prepare()
    except earmark.EarmarkError as error:  # the weights are not in the file, which may now name others
        assert name.startswith("pretrained"), error
        return
    samples, rate = soundfile.read(STORED / "stop.wav")
    answers = [model.recognize(samples, rate), model.transcribe(samples, rate), *model.listener(rate).events([samples])]
    assert json.dumps(list(map(vars, answers)), allow_nan=False)


@pytest.mark.parametrize(
    ("name", "X", "options"),
    [
        ("gaussian-1", [0.0, 1.0], {}),
        ("columns-3", {"step": [0, 2.5], "gait": ["walk", "run"], "x": [0, 1], "y": [0, 0]}, {"covariates": [0, 1]}),
    ],
)
@thorough
@given(data=st.data())
def test_a_saved_hmm_that_opens_scores(folder, name, X, options, data):
    if model := opened(hmm.load, spoiled_archive(STORED / f"{name}.hmm", folder / "model", data)):
        try:
            with np.errstate(all="ignore"):
                assert not np.isnan(model.score(X, **options))
        except ValueError as error:  # it may want other columns or symbols now, and must then blame the data
            assert str(error).startswith(("X", "covariates"))


def read_takes(path):
    for take in read_corpus(path):
        assert take.word
        take.read()


@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("list.csv", "path,word,speaker\na.wav,stop,ann\n", read_takes),
        ("a.txt", "0.1\t0.4\tstop\n0.5\t0.9\tgo\n", lambda path: read_takes(path.with_suffix(".wav"))),
        ("a.TextGrid", TEXTGRID, lambda path: read_takes(path.with_suffix(".wav"))),
        ("a.TextGrid", LONG_TEXTGRID, lambda path: read_takes(path.with_suffix(".wav"))),
        ("symbols.txt", "title\na b a\nb b a\n", read_sequences),
        ("teacher.json", '{"transmat": [[1]], "emissionprob": [[0.5, 0.5]]}', studies.read_teacher),
    ],
    ids=["manifest", "labels", "textgrid", "long textgrid", "symbols", "teacher"],
)
@thorough
@given(data=st.data())
def test_a_text_file(folder, name, text, read, data):
    (path := folder / name).write_text(text)
    read(path)
    edits = st.tuples(st.integers(0, len(text)), st.integers(0, 6), SPLINTERS | st.text(max_size=3))
    for start, length, splinter in data.draw(st.lists(edits, min_size=1, max_size=3)):
        text = text[:start] + splinter + text[start + length :]
    path.write_bytes(text.encode(data.draw(st.sampled_from(["utf-8", "utf-16", "cp1252"])), "replace"))
    try:
        read(path)
    except earmark.EarmarkError as error:
        assert str(error).startswith(("/", path.anchor))  # it names a file
    finally:
        path.unlink()


@pytest.mark.parametrize("family", [{"categories": 10**9}, {"lags": 10**9}])
def test_a_huge_size_is_refused_before_it_takes_memory(family):
    with pytest.raises(ValueError, match=r"(categories|lags) .* 10,000"):
        hmm.HMM(2, (families.Normal if "lags" in family else families.Categorical)(**family)).fit([[0], [1], [0]])
