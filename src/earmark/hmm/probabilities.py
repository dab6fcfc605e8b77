"""Estimating rows of probabilities, which transitions and emissions both have."""

import numpy as np
import scipy

from earmark.arrays import Bools, Floats, normalised
from earmark.hmm.kernels import tables

_TRACE = 1e-3


def reestimated(old: Floats, counts: Floats, keep_zeros: bool = False) -> Floats:
    """Rows in proportion to `counts` (negative ones count as zero). A row with none stays as it was."""
    rows = counts.copy()
    tables.reestimate(old.ravel(), rows.ravel(), keep_zeros, old.shape[-1])
    return rows


def log_dirichlet(probabilities: Floats, pseudo_counts: Floats | float) -> float:
    """The log density, up to a constant, of the prior that `pseudo_counts` stand for."""
    if isinstance(pseudo_counts, float) and not pseudo_counts:
        return 0.0
    return float((pseudo_counts * np.log(np.where(probabilities > 0, probabilities, 1))).sum())


def free_in_rows(probabilities: Floats) -> int:
    """The number of free parameters: zeros are structure, and each row's sum is fixed."""
    return int(np.count_nonzero(probabilities) - probabilities.size // probabilities.shape[-1])


def cumulative(probabilities: Floats) -> Floats:
    """Running sums that end at exactly one, so that a draw never lands on a trailing zero."""
    sums = probabilities.cumsum(axis=-1)
    scaled: Floats = sums / sums[..., -1:]
    return scaled


def softened(probabilities: Floats, allowed: Bools | bool = True) -> Floats:
    """With a trace of everything `allowed`, since EM never revives what has died out."""
    return normalised(probabilities + allowed * (_TRACE / probabilities.shape[-1]))


def geometric_means(posterior: Floats) -> Floats:
    """Of the probabilities in rows that have Dirichlet distributions. A parameter of zero stays zero."""
    logs = scipy.special.digamma(np.maximum(posterior, 1e-300)) - scipy.special.digamma(
        posterior.sum(axis=-1, keepdims=True)
    )
    return np.asarray(np.exp(logs))


def dirichlet_divergence(posterior: Floats, prior: Floats | float) -> float:
    """Kullback and Leibler's, summed over rows. Where the posterior is zero, so is the prior."""
    is_there, gammaln, digamma = posterior > 0, scipy.special.gammaln, scipy.special.digamma
    rows = np.where(is_there, prior, 0.0)
    own, first, totals, first_totals = posterior[is_there], rows[is_there], posterior.sum(axis=-1), rows.sum(axis=-1)
    of_entries = gammaln(first) - gammaln(own) + (own - first) * digamma(own)
    return float(
        of_entries.sum() - np.sum(gammaln(first_totals) - gammaln(totals) + (totals - first_totals) * digamma(totals))
    )
