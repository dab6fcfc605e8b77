"""Forecasts of the frames themselves, with intervals."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.hmm import engine
from earmark.hmm.emissions.marginals import Marginal, Table, averaged
from earmark.hmm.engine import Sequences
from earmark.hmm.families.von_mises import Circular
from earmark.hmm.training.model import Model

_PATHS = 20_000  # which put a 95% interval's ends within 0.02 standard deviations
_FARTHEST = 1e100


class Forecast(NamedTuple):
    """The `mean` of each frame to come, and an interval from `lower` to `upper`. Each is (steps, columns)."""

    mean: Any
    lower: Any
    upper: Any


def forecast(model: Model, sequence: Sequences, steps: int, level: float, rng: np.random.Generator) -> Forecast:
    """Of the last `steps` frames of a `sequence`, which are missing. It is exact unless a lag is one of them."""
    model = replace(model, transitions=model.transitions.replaced(may_end=None))
    likelihoods, predicted = engine.predictions(model.chain, sequence, scorer=model.emission)
    engine.require_possible(likelihoods.sum(keepdims=True))
    marginals = model.emission.marginals(ahead := sequence.frames[len(predicted) - steps :])
    if all(isinstance(marginal, Table) for marginal in marginals):
        raise ValueError("Categories have no mean. Multiply forecast(X, steps) by the states' probabilities of them.")
    tails = (1 - level) / 2, (1 + level) / 2
    found = np.stack([_exact(marginal, predicted[-steps:], tails) for marginal in marginals], axis=-1)
    is_open = np.isnan(found) & [not isinstance(marginal, Table) for marginal in marginals]
    if is_open.any():
        last = steps + model.emission.state_memory
        paths = engine.sample_posterior(model.chain, sequence, count=_PATHS, seed=rng, last=last, scorer=model.emission)
        drawn = model.emission.simulate(paths, ahead, rng).reshape(_PATHS, steps, -1)
        found = np.where(is_open, [drawn.mean(axis=0), *np.quantile(drawn, tails, axis=0)], found)
    return Forecast(*found)


def _exact(marginal: Marginal, predicted: Floats, tails: tuple[float, float]) -> Floats:
    """The mean and the two quantiles at each step, or NaN. An angle's are on a circle that is cut opposite the mean."""
    if isinstance(marginal, Table):
        return np.full((3, len(predicted)), np.nan)
    means, low, high = averaged(marginal.mean(), predicted), *np.full((2, len(predicted)), [[-_FARTHEST], [_FARTHEST]])
    if isinstance(marginal, Circular):
        marginal = replace(marginal, centre=(means := np.angle(means)))
        low, high = means - np.pi, means + np.pi
    quantiles = [_quantiles(lambda x: averaged(marginal.cdf(x), predicted), tail, low, high) for tail in tails]
    return np.where(np.isnan(averaged(marginal.cdf(high), predicted)), np.nan, [means, *quantiles])


def _quantiles(cdf: Callable[[Floats], Floats], share: float, low: Floats, high: Floats) -> Floats:
    """The least floats at which `cdf` reaches `share`. Bisecting their bits needs no scale, and finds whole numbers."""
    below, above = _counted(low.view(np.int64)), _counted(high.view(np.int64))
    for _ in range(64):
        middle = (below >> 1) + (above >> 1) + (below & above & 1)
        is_reached = cdf(_counted(middle).view(np.float64)) >= share
        below, above = np.where(is_reached, below, middle), np.where(is_reached, middle, above)
    return np.asarray(_counted(above).view(np.float64) + 0.0)


def _counted(bits: Ints) -> Ints:
    """Between a float's bits and its place among all floats."""
    return bits ^ ((bits >> 63) & np.iinfo(np.int64).max)
