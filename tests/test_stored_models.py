"""Models saved by a release open in every later one, and give the same answers. Never remake these files."""

import json
from pathlib import Path

import pytest
import soundfile

import earmark
from earmark import hmm
from earmark.cli.demo import CORPUS

STORED = Path(__file__).with_name("stored")
EXPECTED = json.loads((STORED / "answers.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.glob("*.earmark")))
def test_a_stored_model_gives_its_stored_answer(name, request, tmp_path):
    if name.startswith("pretrained"):
        request.getfixturevalue("whisper")
    model, expected = earmark.load(STORED / f"{name}.earmark"), EXPECTED[name]
    model.save(tmp_path / "again")
    answer = model.recognize(STORED / "stop.wav")
    assert earmark.load(tmp_path / "again").recognize(STORED / "stop.wav") == answer
    assert answer.word == expected["word"]
    assert answer.scores == pytest.approx(expected["scores"], abs=0.05)
    assert answer.confidence == pytest.approx(expected["confidence"], abs=0.01)
    if not name.endswith(("-1", "-2")):  # when a strength was not yet a probability
        assert answer.strength == pytest.approx(expected["strength"], abs=0.01)
    samples, rate = soundfile.read(STORED / "stop.wav")
    assert [event.word for event in model.listener(rate).events([samples])] == ["stop"]
    assert model.transcribe(samples, rate).words == ["stop"]
    assert model.recognize(CORPUS / "test" / "gracias" / "f3_0.ogg").word is None
    assert model.remove("你好").rename("stop", "halt").recognize(samples, rate).word == "halt"


def test_a_stored_hmm_gives_its_stored_score():
    assert hmm.load(STORED / "gaussian-1.hmm").score([0.0, 1.0, 5.0]) == pytest.approx(EXPECTED["hmm"])
    assert hmm.load(STORED / "categorical-2.hmm").score(["sun", "fog", "rain"]) == pytest.approx(-2.87416107887006)
    table = {"step": [0, 2.5, 9], "gait": ["walk", "run", "run"], "x": [0, 1, 1], "y": [0, 0, 1]}
    assert hmm.load(STORED / "columns-3.hmm").score(table, covariates=[0, 1, 2]) == pytest.approx(-18.856920592964705)
