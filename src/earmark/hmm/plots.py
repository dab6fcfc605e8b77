"""Pictures of a model. Each takes matplotlib axes to draw on, or makes its own figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from earmark.arrays import Array
from earmark.hmm.emissions import GaussianMixture, PoissonCounts
from earmark.hmm.emissions.rows import ProbabilityRows
from earmark.hmm.estimators.base import BaseHMM

_MOST_LABELLED = 16  # rows or columns, beyond which numbers in the cells are too small to read
_MOST_DRAWN = 20_000  # frames; a longer run is thinned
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
        raise ValueError(f"There is no plot of a {type(emission).__name__}.")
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


def decoding(model: BaseHMM, X: Any, lengths: Any = None, figure: Figure | None = None) -> Figure:
    """The frames, and under them the most probable path over each state's posterior."""
    figure = figure or pyplot.figure(figsize=(9, 4.5), layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    sequences = model._sequences(X, lengths, None)
    times = np.arange(0, len(sequences.frames), step := -(-len(sequences.frames) // _MOST_DRAWN))
    above.plot(times, sequences.frames[:][::step], "." if model._model()[0].emission.is_table else "-", linewidth=0.8)
    above.set(ylabel="Observed")
    posteriors, extent = (
        model.predict_proba(X, lengths)[::step].T,
        (-step / 2, times[-1] + step / 2, -0.5, model.n_components - 0.5),
    )
    shading = below.imshow(
        posteriors, "Blues", vmin=0, vmax=1, aspect="auto", origin="lower", interpolation="nearest", extent=extent
    )
    below.plot(times, model.predict(X, lengths)[::step], drawstyle="steps-mid", color="darkorange")
    above.vlines(sequences.bounds[1:-1] - 0.5, 0, 1, "grey", "dotted", transform=above.get_xaxis_transform())
    below.set(xlabel="Frame", ylabel="State")
    _whole_ticks(below.yaxis)
    figure.colorbar(shading, ax=below, label="Posterior")
    return figure
