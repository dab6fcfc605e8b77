"""Sequences that do not fit in memory: memory maps, sources that are read again, and very long ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from earmark import hmm
from earmark.hmm.engine import scores

from . import naive
from .test_robustness import example, peak_memory, unfitted


@pytest.mark.parametrize("family", ["categorical", "gaussian full", "poisson"])
def test_a_source_gives_what_a_list_gives(family, monkeypatch):
    monkeypatch.setattr(scores, "CHUNK_NUMBERS", 500)
    parts = [example(family).sample(length, length)[0] for length in (*range(1, 60), 700)]
    guidance = {"weights": np.arange(60) % 3, "states": [None] * 59 + [np.arange(700) % 4 - 1]}
    listed, streamed = (unfitted(family, n_init=2).fit(X, **guidance) for X in (parts, lambda: iter(parts)))
    for name, value in naive.parameters(listed).items():
        assert_array_equal(getattr(streamed, name), value)
    for method in "score_sequences", "predict", "predict_proba", "filter":
        assert_array_equal(getattr(listed, method)(dict(enumerate(parts)).values()), getattr(listed, method)(parts))


def test_a_source_that_cannot_be_read_again_or_holds_bad_data_is_named(monkeypatch):
    monkeypatch.setattr(scores, "CHUNK_NUMBERS", 60)
    once = iter([[0, 1]] * 3)
    for X, message in (
        (iter([[0, 1]]), "only once"),
        (lambda: once, "different sequence 0"),
        (lambda: [[0] * 10] * 7 + [[0, 0, -1]], r"X\[72\] \(sequence 7, frame 2\)"),
    ):
        with pytest.raises(ValueError, match=message):
            example().fit(X)


@pytest.mark.parametrize("states", [3, 11])
@pytest.mark.parametrize("is_chain", [False, True])
@pytest.mark.parametrize("family", ["categorical", "gaussian diag"])
def test_a_long_sequence_in_windows_gives_what_it_gives_whole(family, is_chain, states, monkeypatch):
    def fitted():
        start = example(family, states, **({} if family == "categorical" else {"spread": 30.0}))
        X = start.sample(900, 0)[0]
        if is_chain:  # the data does not follow it, so states fall thousands of nats behind and must come back
            start.transmat_ = np.eye(states) * 0.9 + np.eye(states, k=1) * 0.1 + np.diag(np.eye(states)[-1]) * 0.1
            start.set_params(end_states=[-1]).startprob_ = np.eye(states)[0]
        posteriors = start.predict_proba([X, X[::2]])
        return start.set_params(n_iter=2).fit([X, X[:400], X[::2]], weights=[2.5, 0, 1]), posteriors

    whole, expected = fitted()
    monkeypatch.setattr(scores, "CHUNK_NUMBERS", 300)
    windowed, posteriors = fitted()
    assert_allclose(posteriors, expected, atol=1e-9)
    assert_allclose(windowed.monitor_.history, whole.monitor_.history, rtol=1e-10)
    for name, value in naive.parameters(whole).items():
        assert_allclose(getattr(windowed, name), value, rtol=1e-7, atol=1e-10, err_msg=name)


@pytest.mark.parametrize("form", ["one sequence", "many", "source"])
def test_memory_stays_far_below_the_size_of_the_data(tmp_path, form):
    X = np.lib.format.open_memmap(tmp_path / "frames.npy", "w+", np.float64, (3_000_000, 4))
    np.random.default_rng(0).standard_normal(out=X)
    lengths = [3000] * 1000
    data = {"one sequence": [X], "many": [X, lengths], "source": [lambda: map(np.array, np.split(X, 1000))]}[form]
    hmm.set_threads(2)
    fitted = hmm.GaussianHMM(4, n_iter=1, random_state=0)
    assert peak_memory(lambda: fitted.fit(*data).score(*data)) < X.nbytes / 3


@pytest.mark.parametrize("method", ["predict_proba", "filter"])
def test_probabilities_need_little_more_memory_than_they_take(method):
    model, X = example("gaussian diag"), np.random.default_rng(0).normal(size=(3_000_000, 3))
    hmm.set_threads(2)
    assert peak_memory(lambda: getattr(model, method)(X)) < 1.3 * len(X) * model.n_components * 8


@pytest.mark.parametrize("method", ["decode", "forecast"])
def test_a_path_or_a_forecast_needs_no_table_of_states(method):
    model, X = example("gaussian diag", 12), np.random.default_rng(0).normal(size=(3_000_000, 3))
    hmm.set_threads(2)
    assert peak_memory(lambda: getattr(model, method)(X)) < 2 * len(X) * 8


def test_filtering_in_windows_gives_what_it_gives_whole(monkeypatch):
    def answers():
        fitted = example("gaussian diag", 9)
        X = fitted.sample(500, 0)[0]
        return fitted.filter(X), fitted.forecast(X, 2), fitted.sample_posterior(X, random_state=0)

    whole = answers()
    monkeypatch.setattr(scores, "CHUNK_NUMBERS", 300)
    for windowed, expected in zip(answers(), whole, strict=True):
        assert_allclose(windowed, expected, atol=1e-12)
