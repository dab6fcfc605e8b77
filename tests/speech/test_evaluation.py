from pathlib import Path

import pytest
from scipy.stats import binomtest

from earmark import Evaluation, Recognition, Take
from earmark.speech.evaluation import Trial


def evaluation(outcomes):
    trials = [
        Trial(Take(Path(), "on", speaker), Recognition(heard, heard, 1, None, {}), None) for speaker, heard in outcomes
    ]
    return Evaluation(("off", "on"), trials)


@pytest.mark.parametrize("right", [0, 17, 20])
def test_the_interval_is_wilsons(right):
    result = evaluation([(None, "on")] * right + [(None, "off")] * (20 - right))
    assert result.interval == pytest.approx(binomtest(right, 20).proportion_ci(method="wilson"), abs=1e-6)


def test_the_interval_widens_when_one_speaker_makes_all_the_mistakes():
    bunched = evaluation([(s, "off" if s == "a" else "on") for s in "abcd" for _ in range(20)])
    spread = evaluation([(s, "off" if n < 5 else "on") for s in "abcd" for n in range(20)])
    assert bunched.accuracy == spread.accuracy == 0.75
    assert bunched.interval[0] < spread.interval[0] - 0.2
    assert bunched.by_speaker["a"].right == 0
    assert bunched.confusions == [("on", "off", 20)]
