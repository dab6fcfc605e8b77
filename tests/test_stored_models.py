"""Models saved by a release open in every later one, and give the same answers. Never remake these files."""

import json
from pathlib import Path

import pytest

import earmark
from earmark import hmm

STORED = Path(__file__).with_name("stored")
EXPECTED = json.loads((STORED / "answers.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("recipe", ["discrete", "standard", "pretrained"])
def test_a_stored_model_gives_its_stored_answer(recipe, request):
    if recipe == "pretrained":
        request.getfixturevalue("whisper")
    answer, expected = earmark.load(STORED / f"{recipe}-1.earmark").recognize(STORED / "stop.wav"), EXPECTED[recipe]
    assert answer.word == expected["word"]
    assert answer.scores == pytest.approx(expected["scores"], abs=0.05)
    assert (answer.confidence, answer.strength) == pytest.approx(
        (expected["confidence"], expected["strength"]), abs=0.01
    )


def test_a_stored_hmm_gives_its_stored_score():
    assert hmm.load(STORED / "gaussian-1.hmm").score([0.0, 1.0, 5.0]) == pytest.approx(EXPECTED["hmm"])
