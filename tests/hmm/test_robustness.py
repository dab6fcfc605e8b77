"""Degenerate data gives a sound model, and bad input gives an error that names the place."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from earmark import EarmarkError, hmm

from . import naive

GAUSSIANS = [family for family in naive.FAMILIES if " " in family]


def example(family="categorical", states=3, **options):
    return naive.random_model(family, states, np.random.default_rng(0), **options)


def unfitted(family, states=3, **options):
    model = example(family, states)
    return type(model)(**model.get_params() | {"init_params": None, "random_state": 0} | options)


@pytest.mark.parametrize("family", naive.FAMILIES)
def test_a_state_with_no_data_keeps_its_parameters(family):
    model = example(family)
    model.startprob_, model.transmat_ = [1, 0, 0], np.array([[0, 1, 0], [0, 0.5, 0.5], [0.3, 0.3, 0.4]])
    before = naive.parameters(model)
    model.fit(model.sample(2, 0, n_sequences=30)[0], [2] * 30)  # state 1 comes only last, and state 2 never
    assert_allclose(model.transmat_[1:], before["transmat_"][1:])
    for name, value in naive.parameters(model).items():
        if (name, family) != ("covars_", "gaussian tied"):
            assert_allclose(value[2], before[name][2], err_msg=name)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9), ([1e-6, 1, 1e6], 0)])
@pytest.mark.parametrize("family", GAUSSIANS)
def test_new_units_give_the_same_model(family, scale, offset):
    if family.endswith("spherical"):
        scale = np.max(scale)
    X = example(family, spread=4.0).sample(400, 0)[0]
    X[100:160] = X[100]  # so that the floor comes into play
    plain, moved = unfitted(family).fit(X), unfitted(family).fit(X * scale + offset)
    assert_allclose((moved.means_ - offset) / scale, plain.means_, atol=1e-4)
    assert_allclose(moved.transmat_, plain.transmat_, atol=1e-4)
    units = len(X) * np.log(np.broadcast_to(scale, 3)).sum()
    assert moved.score(X * scale + offset) + units == pytest.approx(plain.score(X), abs=0.05)


@pytest.mark.parametrize("family", GAUSSIANS)
def test_constant_collinear_and_repeated_data_fit(family):
    column = np.random.default_rng(0).normal(size=60)
    for X in (
        np.c_[column, np.full(60, 7.0), 2 * column],
        np.full((20, 3), 1e9),
        np.eye(3)[[0, 1] * 10],
        np.ones((1, 3)),
    ):
        model = unfitted(family, 4).fit(X)
        assert np.isfinite(model.score(X))
        assert (np.diff(model.monitor_.history) > -1e-4).all()


def test_a_narrow_state_keeps_its_variance_beside_a_far_state_and_an_outlier():
    rng = np.random.default_rng(0)
    X = np.concatenate([rng.normal(0, 0.1, 500), rng.normal(100, 1, 500), [1e8]])
    model = hmm.GaussianHMM(3, random_state=0, n_iter=30).fit(X)
    assert_allclose(np.sqrt(model.covars_[np.argsort(model.means_[:, 0])[:2], 0, 0]), [0.1, 1], rtol=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_a_left_to_right_model_starts_from_equal_segments(seed):
    rng, levels = np.random.default_rng(seed), np.array([0, 5, 0, -5, 5])
    X = [rng.normal(np.repeat(levels, rng.integers(6, 15, 5)))[:, None] for _ in range(20)]
    model = hmm.GaussianHMM(5, topology="left-to-right", random_state=seed).fit(X)
    assert_allclose(model.means_[:, 0], levels, atol=0.3)
    assert_array_equal(model.startprob_, [1, 0, 0, 0, 0])
    assert model.n_parameters() == 4 + 5 + 5


def test_parameters_set_by_hand_are_kept_unless_init_params_names_them(caplog):
    X, chain = example().sample(100, 0)[0], np.array([[0.9, 0.1], [0, 1]])
    kept, named = hmm.CategoricalHMM(2), hmm.CategoricalHMM(2, init_params="ste")
    kept.transmat_ = named.transmat_ = chain
    assert kept.fit(X).fit(X).transmat_[1, 0] == 0
    caplog.clear()
    assert named.fit(X).transmat_[1, 0] > 0
    assert "transmat_ that you set will be overwritten" in caplog.text
    assert chain[0, 0] == 0.9


def test_an_edit_in_place_is_seen():
    model = example()
    before = model.score([0, 1])
    model.emissionprob_[:] = 0.2
    assert before != model.score([0, 1]) == pytest.approx(np.log(0.04))


@pytest.mark.parametrize("call", ["fit", "score", "decode", "predict_proba"])
@pytest.mark.parametrize(
    ("family", "X", "lengths", "message"),
    [
        ("categorical", [0, 1, -1], [1, 2], r"X\[2\] \(sequence 1, frame 1\) is -1.*negative"),
        ("categorical", [0, 1.5], None, r"X\[1\] is 1.5.*whole"),
        ("categorical", [5, 0], None, r"X\[0\] is 5.*last, 4"),
        ("categorical", [0, np.inf], None, r"X\[1\] is inf"),
        ("categorical", np.array([0, 2**64 - 1], "u8"), None, r"X\[1\]"),
        ("categorical", [0, 1, 2], [1, 1], "add up to 2, but X has 3"),
        ("categorical", [0, 1, 2], [4, -1], r"lengths\[1\] is -1"),
        ("categorical", [0, 1, 2], [1.5, 1.5], r"lengths\[0\] is 1.5"),
        ("categorical", np.zeros((4, 2)), None, r"shape \(frames, 1\), not \(4, 2\)"),
        ("categorical", ["a"], None, "symbols_"),
        ("poisson", [["a"] * 3], None, "real numbers"),
        ("categorical", [], None, "empty"),
        ("gaussian full", [[0, 0, 0], [0, -np.inf, 0]], None, r"X\[1\] holds infinity"),
        ("gaussian diag", [np.zeros((2, 3)), np.zeros((2, 2))], None, r"X\[1\] must have shape \(frames, 3\)"),
        ("poisson", [[np.nan] * 3, [0, 0, 0], [0, -1, 0]], None, r"X\[2\].*whole numbers"),
        ("multinomial", [[6, 0, 0, 0, 0], [1, 0, 0, 0, 0]], None, r"X\[1\] adds up to 1"),
    ],
)
def test_bad_data_is_named(call, family, X, lengths, message):
    with pytest.raises(ValueError, match=message):
        getattr(example(family), call)(X, lengths)


@pytest.mark.parametrize(
    ("family", "name", "value", "message"),
    [
        ("categorical", "transmat_", [[1, 0, 0], [0.5, 0.4, 0], [0, 0, 1]], r"transmat_\[1\] must sum to 1.*0\.9"),
        ("categorical", "startprob_", [1.5, -0.5, 0], r"startprob_\[1\] is -0.5"),
        ("categorical", "emissionprob_", np.eye(2), r"emissionprob_ must have shape \(3, "),
        ("categorical", "topology", "left-to-right", r"transmat_\[0, 2\] is not zero"),
        ("categorical", "end_states", [3], "end_states"),
        ("poisson", "lambdas_", [[1], [np.nan], [1]], r"lambdas_\[1, 0\] is nan"),
        ("gaussian diag", "covars_", [[1, 1, 1], [1, 1, 0], [1, 1, 1]], r"covars_\[1, 2\] must have positive"),
        ("gaussian full", "covars_", [np.eye(3), np.ones((3, 3)), np.eye(3)], r"covars_\[1\] must be positive-def"),
    ],
)
def test_a_bad_parameter_is_named(family, name, value, message):
    model = example(family)
    with pytest.raises(ValueError, match=message):
        setattr(model, name, value)
        model.sample()


@pytest.mark.parametrize("states", [2, 10])
def test_an_impossible_sequence_scores_minus_infinity_and_training_names_it(states):
    model, X = example(states=states), [[0, 1], [0, 4, 1], [1]]
    model.emissionprob_ = np.tile([0.5, 0.5, 0, 0, 0], (states, 1))
    assert_array_equal(np.isinf(model.score_sequences(X)), [False, True, False])
    assert_array_equal(model.decode(X)[1] < 0, [0, 0, 1, 1, 1, 0])
    before = model.transmat_.copy()
    for call in model.fit, model.predict, model.predict_proba, model.filter:
        with pytest.raises(ValueError, match="sequence 1 probability zero"):
            call(X)
    assert_array_equal(model.transmat_, before)


def test_running_out_of_iterations_is_not_convergence():
    X = example().sample(500, 0)[0]
    assert not unfitted("categorical", n_iter=2, tol=1e-9).fit(X).monitor_.converged
    assert unfitted("categorical", n_iter=5000).fit(X).monitor_.converged


def test_a_damaged_file_is_refused(tmp_path):
    example().save(path := tmp_path / "model")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(EarmarkError, match="damaged"):
        hmm.load(path)


def peak_memory(work):
    work()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("family", ["categorical", "gaussian diag"])
def test_memory_does_not_grow_with_the_data(family, monkeypatch):
    monkeypatch.setattr("earmark.hmm.engine.scores.CHUNK_NUMBERS", 1 << 17)
    hmm.set_threads(1)
    model = example(family, 12, n_iter=1)
    X = model.sample(1_000_000, 0)[0]
    short = X[:100_000]
    assert peak_memory(lambda: model.score(X)) < 1.5 * peak_memory(lambda: model.score(short)) + 200_000
    many, few = (
        peak_memory(lambda frames=frames: model.fit(frames.reshape(-1, 1000, X.shape[1]))) for frames in (X, short)
    )
    assert many < 1.5 * few + 500_000
