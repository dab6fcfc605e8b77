"""Standard errors and intervals of a model's parameters."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy

from earmark.arrays import Floats, bounds_of
from earmark.hmm import engine
from earmark.hmm.analysis.information import curvature
from earmark.hmm.engine import Sequences
from earmark.hmm.parameter import Parameter
from earmark.hmm.ties import HELD
from earmark.hmm.training.model import Model

MOST_PARAMETERS = 500  # the data are scored about this number squared times


class Uncertainty(NamedTuple):
    """Standard `errors` by name, the `covariance` of all the entries in turn, and what more training would `gain`."""

    errors: dict[str, Floats]
    covariance: Floats
    gain: float


def log_likelihood(model: Model, sequences: Sequences) -> float:
    """With the sequences' weights and known states."""
    scores, weights = engine.log_likelihoods(model.chain, sequences, scorer=model.emission), sequences.weights
    return float(scores.sum() if weights is None else scores[weights > 0] @ weights[weights > 0])


def uncertainty(model: Model, sequences: Sequences) -> Uncertainty:
    """From the observed information, with any prior. What is held, or is at a limit, has NaN."""
    named = model.named_parameters()
    if (count := sum(each.n_free for each in named.values())) > MOST_PARAMETERS:
        raise ValueError(f"Standard errors are for up to {MOST_PARAMETERS} free parameters, and there are {count:,}.")
    cuts = bounds_of([each.values.size for each in named.values()])

    def by_name(flat: Floats) -> dict[str, Floats]:
        return {
            name: own.reshape(named[name].values.shape)
            for name, own in zip(named, np.split(flat, cuts[1:-1]), strict=True)
        }

    def objective(flat: Floats) -> float:
        try:
            return log_likelihood(moved := model.with_parameters(by_name(flat)), sequences) + moved.log_prior()
        except ValueError:  # as where a covariance is no longer positive-definite
            return -np.inf

    point = np.concatenate([each.values.ravel() for each in named.values()])
    limits = np.repeat([[each.domain.range.low, each.domain.range.high] for each in named.values()], np.diff(cuts), 0)
    directions = scipy.linalg.block_diag(
        *(np.reshape([*_directions(each)], (-1, each.values.size)) for each in named.values())
    )
    covariance, gain = curvature(objective, point, directions, *limits.T)
    return Uncertainty(by_name(np.sqrt(np.diagonal(covariance))), covariance, gain)


def _directions(parameter: Parameter) -> Iterator[Floats]:
    """In which it can move. In a row that sums to one, the largest entry makes up the difference."""
    values, numbers = (
        parameter.values,
        np.where(parameter.values >= parameter.domain.most, HELD, parameter.ties.numbers),
    )
    for number in np.unique(numbers[numbers != HELD]):
        own = numbers == number
        if not parameter.domain.sums_to_one:
            yield own.ravel() * 1.0
            continue
        row = tuple(np.argwhere(own)[0][:-1])
        largest = numbers == numbers[row][np.where(numbers[row] == HELD, -1, values[row]).argmax()]
        if not largest[own].any():
            yield (own / own[row].sum() - largest / largest[row].sum()).ravel()


def interval(parameter: Parameter, errors: Floats, level: float) -> tuple[Floats, Floats]:
    """Wald's, on a scale that has no limits: logits for a probability, and logarithms for a positive number."""
    values, limits, reach = parameter.values, parameter.domain.range, scipy.special.ndtri((1 + level) / 2) * errors
    with np.errstate(all="ignore"):  # at a limit there is no standard error either
        if limits.low < 0:
            return values - reach, values + reach
        if limits.high > 1:
            return values * np.exp(-reach / values), values * np.exp(reach / values)
        logits, reach = scipy.special.logit(values), reach / (values * (1 - values))
        return scipy.special.expit(logits - reach), scipy.special.expit(logits + reach)
