"""Whatever a user sets or gives takes effect, or is refused."""

import inspect
import pickle
from dataclasses import dataclass

import hmmlearn.base
import numpy as np
import pandas as pd
import pytest
import sklearn.exceptions
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from earmark import hmm
from earmark.hmm.emissions import GaussianMixture, Symbols

from . import naive
from .test_robustness import example

ESTIMATORS = hmm.CategoricalHMM, hmm.GaussianHMM, hmm.GMMHMM, hmm.PoissonHMM, hmm.MultinomialHMM, hmm.HMM


@pytest.mark.parametrize("kind", ["spherical", "diag", "full", "tied"])
def test_covariances_can_be_edited_in_place(kind, tmp_path):
    edited, assigned = example(f"gaussian {kind}"), example(f"gaussian {kind}")
    before = edited.score(X := edited.sample(20, 0)[0])
    edited.covars_[:] *= 9
    assigned.covars_ = assigned.covars_ * 9
    edited.save(tmp_path / "m")
    assert before != edited.score(X) == assigned.score(X) == hmm.load(tmp_path / "m").score(X)
    edited.covars_[0, 0, 1] += 1
    with pytest.raises(ValueError, match="covars_"):
        edited.score(X)


def test_reading_the_covariances_is_not_setting_them(caplog):
    model = hmm.GaussianHMM(2, random_state=0).fit(X := example("gaussian diag").sample(100, 0)[0])
    assert model.covars_.shape == (2, 3, 3)
    model.fit(X)
    assert not caplog.text


def test_columns_go_by_their_names(tmp_path):
    table = pd.DataFrame(example("gaussian diag").sample(200, 0)[0], columns=["a", "b", "c"])
    shuffled = table[["c", "a", "b"]]
    model = hmm.GaussianHMM(2, random_state=0).fit([table[:100], shuffled[100:]])
    assert_array_equal(model.means_, hmm.GaussianHMM(2, random_state=0).fit(table.to_numpy(), [100, 100]).means_)
    model.save(tmp_path / "m")
    for each in model, hmm.load(tmp_path / "m"):
        assert each.score(shuffled) == each.score(lambda: [shuffled]) == model.score(table.to_numpy())
        assert_array_equal(each.online_filter().push(shuffled.iloc[0]), model.filter(table[:1]))
        with pytest.raises(ValueError, match="has the columns 'a', 'b', 'd', but"):
            each.score(table.rename(columns={"c": "d"}))
    assert list(model.fit(shuffled).feature_names_in_) == ["c", "a", "b"]
    assert not hasattr(model.fit(table.to_numpy()), "feature_names_in_")


def test_a_hook_of_hmmlearns_is_refused():
    class Mine(hmm.GaussianHMM):
        def _do_mstep(self, stats):
            raise AssertionError

    with pytest.raises(TypeError, match=r"Mine sets _do_mstep.*Emission"):
        Mine(2)
    with pytest.raises(TypeError, match="_init"):
        hmm.GaussianHMM()._init = print


@pytest.mark.parametrize("setting", [{"params": "STMC"}, {"init_params": "stx"}])
def test_an_unknown_letter_is_refused(setting):
    with pytest.raises(ValueError, match=r"has the letter.*'m' for means_"):
        hmm.GaussianHMM(**setting).fit([0, 1, 2])


def test_a_monitor_that_is_assigned_is_the_one_that_is_used():
    class Threshold(hmm.ConvergenceMonitor):
        @property
        def converged(self):
            return self.iter == self.tol

    model = example()
    model.monitor_ = monitor = Threshold(3, 7)
    assert model.fit(X := model.sample(300, 0)[0]).monitor_ is monitor
    assert (monitor.iter, model.n_iter) == (3, 7)
    model.monitor_.tol = 5
    assert model.fit(X).monitor_.iter == clone(model).set_params(init_params=None).fit(X).monitor_.iter == 5
    assert model.set_params(tol=2).fit(X).monitor_.iter == 2
    with pytest.raises(TypeError, match="monitor_ must be"):
        model.monitor_ = None


def test_hmmlearns_own_monitor_works_too():
    model = example()
    model.monitor_ = hmmlearn.base.ConvergenceMonitor(model.monitor_.tol, model.monitor_.n_iter, False)
    X = model.sample(300, 0)[0]
    assert list(model.fit(X).monitor_.history) == example(n_iter=2000, tol=0.01).fit(X).monitor_.history


@dataclass(frozen=True)
class Exponential(hmm.Emission):
    means: np.ndarray

    def scores(self, frames):
        return -np.log(self.means) - frames / self.means

    def statistics(self, frames, occupancy):
        return np.stack([occupancy.sum(axis=0), frames[:, 0] @ occupancy])

    def updated(self, statistics):
        return Exponential(statistics[1] / statistics[0])

    def sample(self, states, rng):
        return rng.exponential(self.means[states])[:, None]

    def n_parameters(self):
        return len(self.means)


TWO_STATES = [
    Exponential(np.array([1.0, 5.0])),
    Symbols(np.eye(2) / 2 + 0.25),
    GaussianMixture(np.ones((2, 1)), np.zeros((2, 1, 1)), np.ones((2, 1, 1))),
]


@pytest.mark.parametrize("emission", TWO_STATES, ids=lambda each: type(each).__name__)
def test_an_emission_of_the_wrong_size_or_frames_of_the_wrong_width_are_refused(emission):
    with pytest.raises(ValueError, match="n_components is 3, but the emission scores 2 states"):
        hmm.HMM(3, emission).fit([0, 1, 1, 0])
    for call in hmm.HMM(2, emission).fit, hmm.HMM(2, emission, n_iter=0).fit([0, 1, 1, 0]).score:
        with pytest.raises(ValueError, match=r"shape \(frames, 1\), not \(4, 2\)"):
            call(np.ones((4, 2)))


def test_a_function_that_makes_an_emission_is_searched_with():
    def from_labels(frames, labels, n_states):
        return Exponential(np.bincount(labels, frames[:, 0], n_states) / np.bincount(labels, minlength=n_states))

    X = np.random.default_rng(0).exponential(np.repeat([1, 6, 40, 1, 40, 6], 2000))
    assert_allclose(np.sort(hmm.HMM(3, from_labels, random_state=0).fit(X).emission_.means), [1, 6, 40], rtol=0.1)


def test_the_online_filter_takes_every_frame_and_missing_ones():
    custom = hmm.HMM(2, TWO_STATES[0], n_iter=0).fit([1, 2, 3])
    assert_allclose(custom.online_filter().push([1, 2, 3]), custom.filter([1, 2, 3]))
    follower = custom.online_filter()
    assert_allclose(np.vstack([follower.push(each) for each in (1, pd.NA, None)]), custom.filter([1, np.nan, np.nan]))
    model = example("poisson")
    for frame in [1, pd.NA, 2], pd.Series([1, pd.NA, 2], dtype="Int64"), np.ma.masked_equal([1, 9, 2], 9):
        assert_array_equal(model.online_filter().push(frame), model.filter([[1, np.nan, 2]]))


def test_missing_frames_do_not_count_in_bic():
    model = example("poisson")
    X = model.sample(30, 0)[0]
    assert model.bic(np.vstack([X, np.full((500, 3), np.nan)])) == pytest.approx(model.bic(X))


def test_a_subclass_can_be_cloned_whatever_its_constructor():
    class Named(hmm.GaussianHMM):
        def __init__(self, n_components=2, label="x"):
            super().__init__(n_components, "full")
            self.label = label

    class Passing(hmm.GaussianHMM):
        def __init__(self, label, **options):
            super().__init__(covariance_type="full", **options)
            self.label = label

    X = example("gaussian full").sample(100, 0)[0]
    assert clone(Named(3, "y")).get_params() == {"n_components": 3, "label": "y"}
    twin = clone(Passing("z", n_components=2, random_state=0).fit(X))
    assert (twin.label, twin.n_components, twin.covariance_type, twin.monitor_.iter) == ("z", 2, "full", 0)
    assert not hasattr(twin, "means_")
    assert hmm.select_n_states(twin, X, candidates=[1, 2]).model.label == "z"


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_an_unfitted_model_raises_what_scikit_learn_expects(kind):
    for call in check_is_fitted, lambda model: model.predict([[0]]), lambda model: model.sample():
        with pytest.raises(sklearn.exceptions.NotFittedError) as error:
            call(kind())
    assert isinstance(pickle.loads(pickle.dumps(error.value)), hmm.NotFittedError)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_help_shows_every_argument(kind):
    names = inspect.signature(kind).parameters.keys()
    assert names == kind().get_params().keys() >= {"topology", "n_init"}
    assert names <= set(kind.__doc__.replace(",", " ").split())


NUMBERS = example(spread=4.0).sample(300, 0)[0][:, 0]
WORDS = np.array(["fog", "hail", "rain", "snow", "sun"])[NUMBERS]


@pytest.mark.parametrize(
    "form",
    [np.array, list, pd.Series, pd.DataFrame, pd.Categorical, lambda X: [list(X)], lambda X: lambda: [X]],
    ids=["array", "list", "series", "frame", "categorical", "nested", "source"],
)
def test_symbols_may_be_text(form, tmp_path):
    model, plain = (hmm.CategoricalHMM(2, random_state=0).fit(X) for X in (form(WORDS.tolist()), NUMBERS))
    naive.assert_same_parameters(model, plain, 0)
    model.save(tmp_path / "m")
    for each in model, hmm.load(tmp_path / "m"):
        assert each.score(["sun", None, "fog", np.nan, pd.NA]) == plain.score([4, np.nan, 0, np.nan, np.nan])
        assert_array_equal(each.sample(9, 0)[0], each.symbols_[plain.sample(9, 0)[0]])
        assert_array_equal(each.online_filter().push("rain"), plain.filter([2]))
        with pytest.raises(ValueError, match=r"X\[1\] is 'mist'"):
            each.score(["sun", "mist"])


def test_categories_keep_their_order_and_a_string_is_its_letters():
    sizes = pd.Series(["low", "high"] * 5, dtype=pd.CategoricalDtype(["low", "medium", "high"]))
    model = hmm.CategoricalHMM(1).fit(sizes)
    assert (list(model.symbols_), model.emissionprob_.tolist()) == (["low", "medium", "high"], [[0.5, 0, 0.5]])
    assert list(model.fit("GATTACA").symbols_) == list("ACGT")
    assert list(hmm.select_n_states(model, "ABAB" * 9, candidates=[1, 2]).model.symbols_) == ["A", "B"]
