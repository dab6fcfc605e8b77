"""Results with the labels of a pandas input. pandas is imported only if it has been asked for."""

from collections.abc import Hashable, Sequence
from typing import Any

from earmark.arrays import Array


def ungrouped(X: Any) -> Any:
    """The groups of a pandas `groupby` as a list, and anything else as it is."""
    return [group for _, group in X] if hasattr(X, "ngroups") else X


def index_of(X: Any) -> Any:
    """That of a data frame or series, or of several end to end. Anything else has None."""
    if hasattr(X := ungrouped(X), "iloc"):
        return X.index
    if isinstance(X, list | tuple) and X and all(hasattr(part, "iloc") for part in X):
        return X[0].index.append([part.index for part in X[1:]])
    return None


def index_after(index: Any, steps: int) -> Any:
    """Evenly spaced dates or whole numbers go on. After any other index, the steps are counted from 1."""
    if index is None:
        return None
    import pandas

    if isinstance(index, pandas.PeriodIndex):
        return pandas.period_range(index[-1] + 1, periods=steps, name=index.name)
    if isinstance(index, pandas.DatetimeIndex) and (frequency := index.freq or index.inferred_freq):
        return pandas.date_range(index[-1], periods=steps + 1, freq=frequency, name=index.name)[1:]
    if index.dtype.kind == "i" and len(gaps := set(index[1:] - index[:-1])) == 1 and (gap := gaps.pop()):
        return pandas.RangeIndex(index[-1] + gap, index[-1] + gap * (steps + 1), gap, name=index.name)
    return pandas.RangeIndex(1, steps + 1, name="step")


def labelled(values: Array, index: Any, names: Hashable | Sequence[Hashable]) -> Any:
    """A series with that name, or a data frame with those columns. With no `index`, the array itself."""
    if index is None:
        return values
    import pandas

    return pandas.Series(values, index, name=names) if values.ndim == 1 else pandas.DataFrame(values, index, names)
