"""Choosing the number of states."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Floats, spans
from earmark.cluster import spread_map
from earmark.hmm.engine import Sequences
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.categorical import CategoricalHMM, count_symbols
from earmark.hmm.estimators.settings import generator


@dataclass(frozen=True)
class Selection[Estimator: BaseHMM]:
    """`scores` maps each size to its BIC (lower is better) or its held-out log-likelihood per frame (higher)."""

    n_states: int
    model: Estimator
    scores: dict[int, float]


def held_out_folds(sequences: Sequences, folds: int) -> list[tuple[list[Array], list[Array]]]:
    """Pairs of training and test sequences. Too few sequences are first cut into consecutive stretches."""
    parts = sequences.split(sequences.frames[:])
    if folds < 2 or len(sequences.frames) < 2 * folds:
        raise ValueError(f"Holding data out needs at least 2 folds and 2 frames a fold, not {len(sequences.frames)}.")
    if len(parts) < folds:
        parts = [part[span] for part in parts for span in spans(len(part), len(sequences.frames) // folds + 1)]
        folds = min(folds, len(parts))
    return [([p for n, p in enumerate(parts) if n % folds != fold], parts[fold::folds]) for fold in range(folds)]


def smallest_as_good(scores: Floats) -> int:
    """The first row of (sizes, folds) whose mean is within one standard error of the best row's."""
    means = scores.mean(axis=1)
    if not np.isfinite(means.max()):
        raise ValueError(
            "Every size gave some held-out data probability zero. Give the estimator priors above 1, such as 1.1."
        )
    usable = np.flatnonzero(np.isfinite(means))
    shortfalls = scores[means.argmax()] - scores[usable]
    errors = shortfalls.std(axis=1, ddof=1) / np.sqrt(scores.shape[1]) if scores.shape[1] > 1 else 0
    return int(usable[np.argmax(shortfalls.mean(axis=1) <= errors)])


def select_n_states[Estimator: BaseHMM](
    estimator: Estimator,
    X: Any,
    lengths: ArrayLike | None = None,
    candidates: Iterable[int] = range(1, 9),
    criterion: Literal["bic", "held-out"] = "bic",
    folds: int = 5,
    *,
    covariates: Any = None,
) -> Selection[Estimator]:
    """Fit copies of `estimator` of each size, and return the best, fitted to all of `X`.

    "held-out" cross-validates, and takes the smallest size that is within one standard error of the best.
    """
    if criterion not in ("bic", "held-out"):
        raise ValueError(f"criterion must be 'bic' or 'held-out', not {criterion!r}.")
    sizes, blank = sorted(set(candidates)), estimator.__sklearn_clone__()
    read = blank._read_afresh(X, lengths)
    everything = Sequences(read.frames[:], read.bounds)
    named = {name: vars(blank)[name] for name in blank._learned_format_}
    (driven := blank.__sklearn_clone__())._learn_covariates(covariates, everything, X)
    # Threads must not share a generator, and a fold must not change the alphabet.
    blank.random_state = int(generator(estimator.random_state).integers(2**32))
    if isinstance(blank, CategoricalHMM) and not hasattr(blank, "symbols_"):
        blank.n_features = blank.n_features or count_symbols(everything)

    def fitted(size: int, data: Sequences = everything, **changes: Any) -> Estimator:
        vars(model := blank.__sklearn_clone__()).update(named)
        model.set_params(n_components=size, **changes).fit(data)
        if hasattr(driven, "covariate_names_in_"):
            model.covariate_names_in_ = driven.covariate_names_in_
        return model

    if criterion == "bic":
        models = dict(zip(sizes, spread_map(fitted, sizes), strict=True))
        scores = {size: model.bic(everything) for size, model in models.items()}
        return Selection(best := min(sizes, key=scores.__getitem__), models[best], scores)

    # A few training sequences say little about the start, and would rule out most held-out ones.
    cautious = {"startprob_prior": np.maximum(2.0 if blank.startprob_prior is None else blank.startprob_prior, 2.0)}
    rows = held_out_folds(Sequences(np.arange(len(everything.frames)), everything.bounds), folds)
    splits = [[_taken(everything, side) for side in fold] for fold in rows]

    def held_out(size: int) -> list[float]:
        return [fitted(size, train, **cautious).score(test) / len(test.frames) for train, test in splits]

    table = np.array(list(spread_map(held_out, sizes)))
    best = sizes[smallest_as_good(table)]
    return Selection(best, fitted(best), dict(zip(sizes, table.mean(axis=1).tolist(), strict=True)))


def _taken(data: Sequences, rows: list[Array]) -> Sequences:
    """A sequence for each run of `rows`."""
    picked, covariates = Sequences.join(rows), data.covariates
    at = picked.frames[:]
    return Sequences(data.frames[:][at], picked.bounds, covariates=None if covariates is None else covariates[at])
