"""Numerically hard cases whose answers were computed to 80 digits."""

import json
from pathlib import Path

import numpy as np
import pytest

from earmark.hmm import CategoricalHMM, GaussianHMM

CASES = json.loads(Path(__file__).with_name("hard-cases.json").read_text(encoding="utf-8"))["cases"]


def expand(runs):
    return np.repeat([value for value, _ in runs], [count for _, count in runs], axis=0)


def build(case, idle_states, **options):
    """The case's model, followed by states that are never entered, which bring in the kernels for large models."""
    n = len(case["startprob"])

    def grown(rows):
        return np.vstack([rows, *[rows[-1]] * idle_states])

    if case["kind"] == "categorical":
        model = CategoricalHMM(n + idle_states, **options)
        model.emissionprob_ = grown(case["emissionprob"])
    else:
        model = GaussianHMM(n + idle_states, **options)
        model.means_, model.covars_ = grown(case["means"]), grown(case["variances"])
    model.startprob_ = np.pad(case["startprob"], (0, idle_states))
    model.transmat_ = np.eye(n + idle_states)
    model.transmat_[:n, :n] = case["transmat"]
    frames = np.array(case["observations"]) if "observations" in case else expand(case["observations_rle"])
    return model, frames.reshape(len(frames), -1)


def exactly(expected):
    return pytest.approx(float(expected), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("idle_states", [0, 17])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_hard_case(case, idle_states):
    model, frames = build(case, idle_states)
    n = len(case["startprob"])
    assert model.score(frames) == exactly(case["log_likelihood"])
    ending = build(case, idle_states, end_states=[n - 1])[0]
    assert ending.score(frames) == exactly(case["log_likelihood_end_in_last_state"])

    log_prob, path = model.decode(frames)
    assert log_prob == exactly(case["viterbi_log_prob"])
    if "viterbi_path_rle" in case:
        np.testing.assert_array_equal(path, expand(case["viterbi_path_rle"]))

    log_likelihood, posteriors = model.score_samples(frames)
    assert log_likelihood == exactly(case["log_likelihood"])
    tolerance = case.get("tolerance", {}).get("posteriors", 1e-8)
    for frame, expected in case.get("posteriors_at", {}).items():
        np.testing.assert_allclose(posteriors[int(frame), :n], expected, rtol=0, atol=tolerance)
