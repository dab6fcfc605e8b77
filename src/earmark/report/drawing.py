"""The look of every figure. Series differ in marker and in lightness, so that they read in grey."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from earmark.arrays import Array, Ints
from earmark.hmm import CategoricalHMM
from earmark.hmm.plots import heat_map

DARK, LIGHT, GREY = "#1f4e79", "#e08a1e", "#777777"
WIDTH = 9.0  # inches
_MARKERS = "osD^v<>PX*ph"
_STYLE: Any = {
    # Text stays text, so the browser finds fonts for any script and shapes it.
    "svg.fonttype": "none",
    "svg.hashsalt": "earmark",
    "text.parse_math": False,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "lines.linewidth": 1.3,
}


@dataclass
class Drawing:
    """`axes` is a grid; `svg` is filled when the drawing is finished."""

    figure: Figure
    axes: Array
    svg: str = ""

    @property
    def ax(self) -> Axes:
        first: Axes = self.axes[0, 0]
        return first


@contextmanager
def draw(height: float = 3.6, rows: int = 1, columns: int = 1, **grid: Any) -> Iterator[Drawing]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((WIDTH, height), layout="constrained")
        yield (drawing := Drawing(figure, figure.subplots(rows, columns, squeeze=False, **grid)))
        figure.savefig(
            text := io.StringIO(), format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
        drawing.svg = "<svg" + text.getvalue().partition("<svg")[2]


def series_style(number: int, count: int) -> dict[str, Any]:
    """From light to dark."""
    shade = matplotlib.colormaps["viridis"](0.88 * (1 - number / max(count - 1, 1)))
    return {"color": shade, "marker": _MARKERS[number % len(_MARKERS)]}


def label_words(ax: Axes, words: Sequence[str]) -> None:
    ax.set_xticks(
        range(len(words)), words, rotation=45, ha="right", rotation_mode="anchor", size=10 if len(words) < 45 else 5
    )


def side_legend(ax: Axes, title: str = "") -> None:
    ax.legend(title=title, loc="upper left", bbox_to_anchor=(1, 1.03), fontsize=9)


def models_side_by_side(models: dict[str, CategoricalHMM]) -> Drawing:
    height = max(4.4, 0.55 * max(model.n_components for model in models.values()))
    with draw(min(height, 9), 2, len(models)) as drawing:
        for (title, model), (above, below) in zip(models.items(), drawing.axes.T, strict=True):
            heat_map(model.transmat_, "From state", "To state", above).set_title(f"{title}: transitions")
            heat_map(model.emissionprob_, "State", "Symbol", below).set_title(f"{title}: emissions")
    return drawing


def sequences(samples: dict[str, tuple[Array, Ints]], length: int = 200) -> Drawing:
    with draw(0.5 + 1.25 * len(samples), len(samples), sharex=True, sharey=True) as drawing:
        for (title, (symbols, states)), ax in zip(samples.items(), drawing.axes[:, 0], strict=True):
            ax.plot(states[:length], drawstyle="steps-mid", color=LIGHT, linewidth=4, alpha=0.6, label="state")
            ax.plot(np.ravel(symbols)[:length], ".", color=DARK, markersize=3.5, label="symbol")
            ax.set_title(title, loc="left")
            ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        drawing.axes[-1, 0].set_xlabel("Time")
        side_legend(drawing.ax)
    return drawing
