"""The known model that students learn from, and how a student is compared with it."""

import json
import zipfile
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from earmark import hmm
from earmark.arrays import Array, Ints
from earmark.errors import EarmarkError
from earmark.hmm import CategoricalHMM
from earmark.text import read_text

PSEUDO_COUNT = 0.1


def model_of(start: ArrayLike, transitions: ArrayLike, emissions: ArrayLike) -> CategoricalHMM:
    model = CategoricalHMM(len(np.asarray(transitions)), init_params="")
    model.startprob_, model.transmat_, model.emissionprob_ = (
        np.array(p, float) for p in (start, transitions, emissions)
    )
    return model


def default_teacher() -> CategoricalHMM:
    """4 states and 5 symbols. A state stays with probability 0.95, and emits its own symbol with 0.75."""
    return model_of(np.full(4, 1 / 4), np.where(np.eye(4), 0.95, 0.05 / 3), np.where(np.eye(4, 5), 0.75, 0.25 / 4))


def read_teacher(path: str | PathLike[str]) -> CategoricalHMM:
    """A saved `CategoricalHMM`, or JSON with `transmat`, `emissionprob` and, unless it is uniform, `startprob`."""
    if zipfile.is_zipfile(path):
        if not isinstance(saved := hmm.load(path), CategoricalHMM):
            raise EarmarkError(f"{path}: is a {type(saved).__name__}, but a teacher is a CategoricalHMM.")
        return model_of(saved.startprob_, saved.transmat_, saved.emissionprob_)
    text = read_text(Path(path))
    try:
        given = {name.lower().rstrip("_"): value for name, value in json.loads(text).items()}
        states = len(given["transmat"])
        teacher = model_of(given.get("startprob", np.ones(states) / states), given["transmat"], given["emissionprob"])
        teacher.n_parameters()
    except KeyError as error:
        raise EarmarkError(f"{path}: has no {error.args[0]}.") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise EarmarkError(f"{path}: is not a teacher in JSON ({str(error).rstrip('.')}).") from error
    return teacher


def student(states: int, symbols: int, seed: int, **options: int | float) -> CategoricalHMM:
    """Untrained. One sequence says little about the start, so that stays uniform, and no count is zero."""
    priors = {"transmat_prior": 1 + PSEUDO_COUNT, "emissionprob_prior": 1 + PSEUDO_COUNT}
    model = CategoricalHMM(states, n_features=symbols, params="te", random_state=seed).set_params(**priors | options)
    model.monitor_.warns = False  # a study says how many iterations it allows
    return model


def per_symbol(model: CategoricalHMM, sequences: list[Array]) -> float:
    return model.score(sequences) / sum(map(len, sequences))


def reordered(model: CategoricalHMM, order: Ints) -> CategoricalHMM:
    return model_of(model.startprob_[order], model.transmat_[order][:, order], model.emissionprob_[order])


def matched(model: CategoricalHMM, teacher: CategoricalHMM) -> CategoricalHMM:
    """The model with its states, whose order is arbitrary, paired with the teacher's by what they emit."""
    costs = abs(teacher.emissionprob_[:, None] - model.emissionprob_).sum(axis=2)
    costs += abs(np.diag(teacher.transmat_)[:, None] - np.diag(model.transmat_)) / 2  # for states that emit alike
    return reordered(model, linear_sum_assignment(costs)[1])


def distance(model: CategoricalHMM, teacher: CategoricalHMM) -> float:
    """The share of a row's probability that is misplaced, averaged over the rows of both matched matrices."""
    model = matched(model, teacher)
    wrong = abs(model.transmat_ - teacher.transmat_).sum() + abs(model.emissionprob_ - teacher.emissionprob_).sum()
    return float(wrong / (4 * teacher.n_components))


def require_range(name: str, values: list[int], least: int, most: int) -> None:
    if not values or min(values) < least or max(values) > most:
        raise EarmarkError(f"{name} must be from {least} to {most:,}, not {', '.join(map(str, values)) or 'empty'}.")
