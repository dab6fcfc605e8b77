"""Pseudo-residuals: where each value lies in the distribution that the earlier frames predict for it."""

import numpy as np
import scipy

from earmark.arrays import Floats
from earmark.hmm import engine
from earmark.hmm.emissions.marginals import Marginal, averaged
from earmark.hmm.engine import Sequences
from earmark.hmm.training.model import Model

_LEAST = np.finfo(np.float64).tiny  # which is 37.5 standard deviations out


def pseudo_residuals(model: Model, sequences: Sequences, rng: np.random.Generator | None) -> Floats:
    """As (frames, columns). A discrete value spans a stretch of probability: take its middle, or a random point."""
    predicted, parts = engine.predictions(model.chain, sequences, scorer=model.emission).probabilities, []
    for window in sequences.windows(model.emission.chunk_frames(predicted.shape[1], len(predicted))):
        marginals = model.emission.marginals(frames := np.asarray(window.frames(), np.float64))
        shares = np.full(frames.shape, 0.5) if rng is None else rng.random(frames.shape)
        columns = zip(marginals, frames.T, shares.T, strict=False)
        parts.append(np.column_stack([_residuals(*column, predicted[window.span]) for column in columns]))
    return np.vstack(parts)


def _residuals(marginal: Marginal, values: Floats, share: Floats, predicted: Floats) -> Floats:
    """Each tail is worked out by itself, as one minus the other would lose the far ones."""
    at = np.nan_to_num(values)
    before = np.nextafter(at, -np.inf)
    lower, upper = (
        averaged((1 - share) * tail(before) + share * tail(at), predicted) for tail in (marginal.cdf, marginal.sf)
    )
    sizes = scipy.special.ndtri(np.maximum(np.minimum(lower, upper), _LEAST))
    return np.where(np.isnan(values), np.nan, np.copysign(sizes, lower - upper))
