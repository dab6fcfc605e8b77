"""The look of every figure. Series differ in marker and in lightness, so that they read in grey."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from earmark.arrays import Array, Ints
from earmark.hmm import CategoricalHMM
from earmark.hmm.plots import heat_map

DARK, LIGHT, GREY = "#1f4e79", "#e08a1e", "#777777"
WIDE, NARROW, LINE = 9.0, 4.1, 0.2  # inches: of a page, of a phone, and for each word in a column
MOST_WORDS = 40  # in one picture
_LONGEST_LABEL = 16  # Latin letters
_NO_METADATA = dict.fromkeys(["Date", "Creator", "Format", "Type"])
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


class Picture(NamedTuple):
    """An SVG that is `inches` wide, for a `screen` that is "wide", "narrow" or "any"."""

    svg: str
    inches: float
    screen: str


@dataclass
class Drawing:
    """`axes` is a grid; `pictures` is filled when the drawing is finished."""

    axes: Array
    pictures: list[Picture] = field(default_factory=list)

    @property
    def ax(self) -> Axes:
        first: Axes = self.axes[0, 0]
        return first


@contextmanager
def draw(
    height: float = 3.6, rows: int = 1, columns: int = 1, least_width: float = NARROW, **grid: Any
) -> Iterator[Drawing]:
    """Text must not shrink on a phone. So each column is a picture of its own, and a lone one has two widths.

    One that needs a `least_width` beyond the screen's scrolls sideways.
    """
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figures = [Figure(layout="constrained") for _ in range(columns)]
        yield (drawing := Drawing(np.hstack([figure.subplots(rows, squeeze=False, **grid) for figure in figures])))
        widths = {"wide": WIDE, "narrow": NARROW} if columns == 1 and least_width < WIDE else {"any": NARROW}
        for figure, (screen, width) in product(figures, widths.items()):
            figure.set_size_inches(inches := max(width, least_width), height)
            figure.savefig(text := io.StringIO(), format="svg", metadata=_NO_METADATA)
            drawing.pictures.append(Picture("<svg" + text.getvalue().partition("<svg")[2], inches, screen))


def series_style(number: int, count: int) -> dict[str, Any]:
    """From yellow to violet."""
    shade = matplotlib.colormaps["viridis"](0.88 * (1 - number / max(count - 1, 1)))
    return {"color": shade, "marker": _MARKERS[number % len(_MARKERS)]}


def as_label(word: str) -> str:
    """Without its middle, if it is long. Matplotlib has no measure of a wide script's letters, so they get room."""
    label, kept = word, min(len(word), _LONGEST_LABEL)
    while cell_len(label) > _LONGEST_LABEL:
        kept -= 1
        label = f"{word[: kept // 2]}…{word[-kept // 2 :]}"
    return "\N{NO-BREAK SPACE}" * (2 * max(cell_len(label) - len(label), 0)) + label


def height_for(words: Sequence[str]) -> float:
    return 1.6 + LINE * len(words)


def label_words(ax: Axes, words: Sequence[str]) -> None:
    """One under another, where any number of them can be read."""
    ax.set_yticks(range(len(words)), list(map(as_label, words)))
    ax.set_ylim(len(words) - 0.5, -0.5)
    ax.locator_params("x", nbins=4)


def legend(ax: Axes, columns: int = 2, title: str = "") -> None:
    """Above the picture, for the lines of these axes."""
    if (entries := ax.get_legend_handles_labels())[0]:
        ax.figure.legend(*entries, title=title, loc="outside upper center", ncols=columns, columnspacing=1)


def models_side_by_side(models: dict[str, CategoricalHMM]) -> Drawing:
    height = max(4.4, 0.55 * max(model.n_components for model in models.values()))
    with draw(min(height, 9), 2, len(models)) as drawing:
        for (title, model), (above, below) in zip(models.items(), drawing.axes.T, strict=True):
            heat_map(model.transmat_, "From state", "To state", above).set_title(f"{title}: transitions")
            heat_map(model.emissionprob_, "State", "Symbol", below).set_title(f"{title}: emissions")
    return drawing


def sequences(samples: dict[str, tuple[Array, Ints]], length: int = 200) -> Drawing:
    with draw(0.8 + 1.25 * len(samples), len(samples), sharex=True, sharey=True) as drawing:
        for (title, (symbols, states)), ax in zip(samples.items(), drawing.axes[:, 0], strict=True):
            ax.plot(states[:length], drawstyle="steps-mid", color=LIGHT, linewidth=4, alpha=0.6, label="state")
            ax.plot(np.ravel(symbols)[:length], ".", color=DARK, markersize=3.5, label="symbol")
            ax.set_title(title, loc="left")
            ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        drawing.axes[-1, 0].set_xlabel("Time")
        legend(drawing.ax)
    return drawing
