"""Pictures of a model. Each takes matplotlib axes to draw on, or makes its own figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from earmark.arrays import Array
from earmark.hmm.emissions import GaussianMixture, PoissonCounts
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.emissions.rows import ProbabilityRows
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.labelled import index_of
from earmark.hmm.families.von_mises import Circular, wrapped

_MOST_LABELLED = 16  # rows or columns, beyond which numbers in the cells are too small to read
_MOST_DRAWN, _MOST_COUNTED = 20_000, 5000  # frames; a longer run is thinned
_MOST_COLUMNS, _BARS, _LAGS = 6, 40, 20
_MARKERS = "osD^v<>PX*"


def _axes(ax: Axes | None) -> Axes:
    return ax or pyplot.subplots(layout="constrained")[1]


def _whole_ticks(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(_MOST_LABELLED, integer=True, min_n_ticks=1))


def heat_map(values: Array, rows: str, columns: str, ax: Axes | None = None, labels: Sequence[str] = ()) -> Axes:
    """A table shaded by size, in which zeros are blank. `labels` names both the rows and the columns."""
    ax = _axes(ax)
    image = ax.imshow(np.ma.masked_equal(values, 0), cmap="Blues", vmin=0, aspect="auto", interpolation="nearest")
    ax.set(xlabel=columns, ylabel=rows)
    _whole_ticks(ax.xaxis, ax.yaxis)
    if labels:
        ax.set_yticks(range(len(labels)), labels)
        ax.set_xticks(range(len(labels)), labels, rotation=60, ha="right", rotation_mode="anchor")
    if max(values.shape) > _MOST_LABELLED * (2 if values.dtype.kind == "i" else 1):
        ax.figure.colorbar(image, ax=ax)
        return ax
    for (row, column), value in np.ndenumerate(values):
        if value:
            text = str(value) if values.dtype.kind == "i" else f"{value:.2f}".removeprefix("0")
            ax.text(column, row, text, ha="center", va="center", size=9, color="w" if value > values.max() / 2 else "k")
    return ax


def transitions(model: BaseHMM, ax: Axes | None = None) -> Axes:
    """The transition matrix."""
    return heat_map(np.asarray(model.transmat_, np.float64), "From state", "To state", ax)


def emissions(model: BaseHMM, ax: Axes | None = None) -> Axes:
    """Each state's symbol probabilities, its rates, or its mean and standard deviation in each feature."""
    emission = model._model()[0].emission
    if isinstance(emission, ProbabilityRows):
        return heat_map(emission.probabilities, "State", "Symbol", ax)
    if isinstance(emission, PoissonCounts):
        return heat_map(emission.rates, "State", "Feature", ax)
    if not isinstance(emission, GaussianMixture):
        raise ValueError(f"There is no such plot of a {type(emission).__name__}. Try distributions(model, X).")
    ax, weights = _axes(ax), emission.weights[..., None]
    variances = np.diagonal(emission.covariances, axis1=2, axis2=3) if emission.is_full else emission.covariances
    means = (weights * emission.means).sum(axis=1)
    deviations = np.sqrt((weights * (variances + (emission.means - means[:, None]) ** 2)).sum(axis=1))
    for state, (mean, deviation) in enumerate(zip(means, deviations, strict=True)):
        places = np.arange(len(mean)) + 0.6 * ((state + 0.5) / len(means) - 0.5)
        ax.errorbar(places, mean, deviation, fmt=_MARKERS[state % len(_MARKERS)], capsize=3, label=f"State {state}")
    ax.set(xlabel="Feature", ylabel="Mean ± standard deviation", xlim=(-0.5, means.shape[1] - 0.5))
    _whole_ticks(ax.xaxis)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def _columns(model: BaseHMM, frames: Array) -> list[tuple[str, Array]]:
    """The name and the values of the first few columns that the model emits."""
    names = model._emitted_names()
    names = range(frames.shape[1]) if names is None else names
    titles = [name if isinstance(name, str) else "Observed" if len(names) == 1 else f"Column {name}" for name in names]
    return list(zip(titles[:_MOST_COLUMNS], frames.T, strict=False))


def _times(X: Any, frames: int) -> tuple[str, Array]:
    """What the frames are drawn against: a data frame's index, if it rises, or else their numbers."""
    index = index_of(X)
    index = index.to_timestamp() if hasattr(index, "to_timestamp") else index
    if index is None or index.dtype.kind not in "iufM" or not (index.is_monotonic_increasing and index.is_unique):
        return "Frame", np.arange(frames)
    is_dated = index.dtype.kind == "M"
    return str(index.name or ("" if is_dated else "Frame")), np.asarray(index.tz_localize(None) if is_dated else index)


def _plain(figure: Figure) -> Figure:
    """A column's name is text, even if it has dollar signs."""
    for ax in figure.axes:
        for label in ax.xaxis.label, ax.yaxis.label:
            label.set_parse_math(False)
    return figure


def decoding(
    model: BaseHMM, X: Any, lengths: Any = None, figure: Figure | None = None, *, covariates: Any = None
) -> Figure:
    """The first six columns, and under them the most probable path over each state's posterior."""
    sequences = model._sequences(X, lengths, covariates)
    (title, times), thinned = _times(X, len(sequences.frames)), np.s_[:: -(-len(sequences.frames) // _MOST_DRAWN)]
    columns, style = _columns(model, sequences.frames[:][thinned]), "." if model._model()[0].emission.is_table else "-"
    figure = figure or pyplot.figure(figsize=(9, 2.7 + 1.6 * len(columns)), layout="constrained")
    *above, below = figure.subplots(len(columns) + 1, sharex=True)
    for ax, (name, values) in zip(above, columns, strict=True):
        ax.plot(times[thinned], values, style, linewidth=0.8)
        ax.vlines(times[sequences.bounds[1:-1]], 0, 1, "grey", "dotted", transform=ax.get_xaxis_transform())
        ax.set(ylabel=name)
    posteriors, states = model.predict_proba(sequences)[thinned].T, np.arange(model.n_components)
    shading = below.pcolormesh(times[thinned], states, posteriors, cmap="Blues", vmin=0, vmax=1, rasterized=True)
    below.plot(times[thinned], model.predict(sequences)[thinned], drawstyle="steps-mid", color="darkorange")
    below.set(xlabel=title, ylabel="State", ylim=(-0.5, model.n_components - 0.5))
    _whole_ticks(below.yaxis)
    figure.colorbar(shading, ax=below, label="Posterior")
    return _plain(figure)


def distributions(
    model: BaseHMM, X: Any, lengths: Any = None, figure: Figure | None = None, *, covariates: Any = None
) -> Figure:
    """A histogram of each of the first six columns, and how many frames each state should put in each bar."""
    sequences, emission = model._sequences(X, lengths, covariates), model._model()[0].emission
    thinned = np.s_[:: -(-len(sequences.frames) // _MOST_COUNTED)]
    frames, posteriors = np.asarray(sequences.frames[:][thinned], np.float64), model.predict_proba(sequences)[thinned]
    if emission.state_memory:
        raise ValueError("A value that depends on earlier states has no one distribution in a state. Plot residuals.")
    columns = _columns(model, frames)
    figure = figure or pyplot.figure(figsize=(9, 3.2 * -(-len(columns) // 2)), layout="constrained")
    for number, ((name, values), marginal) in enumerate(zip(columns, emission.marginals(frames), strict=False), 1):
        values = wrapped(values) if isinstance(marginal, Circular) else values
        edges, ax = (
            _edges(values[~np.isnan(values)], marginal),
            figure.add_subplot(-(-len(columns) // 2), min(len(columns), 2), number),
        )
        chances = np.diff([marginal.cdf(np.full(len(values), edge)) for edge in np.nextafter(edges, -np.inf)], axis=0)
        is_scored = ~np.isnan(values + chances[0, 0])
        ax.hist(values[is_scored], edges.tolist(), color="0.85")
        expected = np.nansum(chances * (posteriors.T * is_scored), axis=2)
        ax.plot((edges[1:] + edges[:-1]) / 2, expected, label=[f"State {n}" for n in range(model.n_components)])
        ax.plot((edges[1:] + edges[:-1]) / 2, expected.sum(axis=1), "k--", linewidth=1, label="All states")
        ax.set(xlabel=name, ylabel="Frames")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)
    return _plain(figure)


def _edges(values: Array, marginal: Marginal) -> Array:
    """Of bars that leave out the farthest values. Each holds equally many whole numbers, if the values are such."""
    if isinstance(marginal, Circular):
        return np.linspace(-np.pi + 1e-9, np.pi, _BARS + 1)
    low, high = np.quantile(values, [0.002, 0.998], method="nearest") if len(values) else (0, 1)
    if (values == np.floor(values)).all():
        return np.arange(low - 0.5, high + (width := (high - low) // _BARS + 1), width)
    return np.linspace(low, high if high > low else low + 1, _BARS + 1)


def residuals(
    model: BaseHMM, X: Any, lengths: Any = None, figure: Figure | None = None, *, covariates: Any = None
) -> Figure:
    """The pseudo-residuals of the first six columns: in turn, against normal quantiles, and their autocorrelations.

    If the model is right, they keep to the band, the line and the band.
    """
    sequences = model._sequences(X, lengths, covariates)
    columns, (title, times) = (
        _columns(model, model.pseudo_residuals(sequences, random_state=0)),
        _times(X, len(sequences.frames)),
    )
    figure = figure or pyplot.figure(figsize=(10, 0.4 + 2.5 * len(columns)), layout="constrained")
    grid = figure.subplots(len(columns), 3, squeeze=False, width_ratios=[2, 1, 1])
    for (in_turn, by_rank, by_lag), (name, values) in zip(grid, columns, strict=True):
        thinned, ranked = np.s_[:: -(-len(values) // _MOST_DRAWN)], np.sort(values[~np.isnan(values)])
        in_turn.axhspan(-1.96, 1.96, color="0.9")
        in_turn.plot(times[thinned], values[thinned], ".", markersize=3)
        in_turn.set(xlabel=title, ylabel=f"{name}: residual")
        by_rank.axline((0, 0), slope=1, color="0.6")
        by_rank.plot(
            scipy.special.ndtri((np.arange(len(ranked)) + 0.5) / len(ranked))[thinned],
            ranked[thinned],
            ".",
            markersize=3,
        )
        by_rank.set(xlabel="Normal quantile", ylabel="Residual")
        lags, offsets = (
            range(1, min(_LAGS, len(values) - 1) + 1),
            np.nan_to_num(values - ranked.sum() / max(len(ranked), 1)),
        )
        by_lag.axhspan(-(band := 1.96 / max(len(ranked), 1) ** 0.5), band, color="0.9")
        by_lag.bar(lags, [offsets[lag:] @ offsets[:-lag] / (offsets @ offsets or 1) for lag in lags], 0.6)
        by_lag.set(xlabel="Lag", ylabel="Autocorrelation")
    return _plain(figure)
