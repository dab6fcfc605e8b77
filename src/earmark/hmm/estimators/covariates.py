"""From covariates as a user has them to a row of numbers for each frame."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.estimators.labelled import index_of, ungrouped
from earmark.hmm.estimators.reading import Reader
from earmark.hmm.transitions import DrivenTransitions, FixedTransitions


class CovariateReader(NamedTuple):
    """For a model that has these `transitions`, and whose covariates have these `names`, if any."""

    transitions: FixedTransitions
    names: list[Hashable] | None

    def read(self, given: Any, bounds: Ints, X: Any = None, has_begun: bool = False) -> Floats | None:
        """For sequences with these `bounds`. Unless they `has_begun`, their first rows may drive no move."""
        if not isinstance(own := self.transitions, DrivenTransitions):
            if given is not None:
                raise ValueError("The model's transitions do not depend on covariates. Give them to fit as well.")
            return None
        if given is None:
            raise ValueError("The model's transitions depend on covariates, so give them here too, as covariates=.")
        rows = read_covariates(given, bounds, Reader(len(own.centres), self.names), has_begun or own.is_stationary, X)
        return np.where(np.isnan(rows), own.centres, rows)


def read_covariates(given: Any, bounds: Ints, reader: Reader, uses_firsts: bool, X: Any) -> Floats:
    """From one table, one for each sequence, or the columns of `X` that are named.

    Unless it `uses_firsts`, a sequence's first row may keep its gaps.
    """
    given, X = ungrouped(given), ungrouped(X)
    if _are_names(names := [given] if isinstance(given, str) else given):
        given = [_picked(part, names) for part in X] if isinstance(X, list | tuple) else _picked(X, names)
    is_list = isinstance(given, list | tuple) and len(given) == len(bounds) - 1
    is_list = is_list and np.ndim(given[0]) > (len(given) == bounds[-1])
    parts = [_table(part, reader) for part in (given if is_list else [given])]
    for part, frames in zip(parts, np.diff(bounds if is_list else bounds[[0, -1]]), strict=True):
        if len(part) != frames:
            raise ValueError(f"covariates has {len(part)} rows where there are {frames} frames. Give a row for each.")
    _check_order(index_of(X), index_of(given))
    wrong = ~np.isfinite(rows := np.concatenate(parts, dtype=np.float64))
    if not uses_firsts:
        wrong[bounds[:-1]] = np.isinf(rows[bounds[:-1]])
    if wrong.any():
        row, column = np.argwhere(wrong)[0].tolist()
        name = reader.names[column] if reader.names else column
        raise ValueError(f"covariates row {row}, column {name!r}, is {rows[row, column]}; it must be finite.")
    return rows


def measure_covariates(rows: Floats, names: list[Hashable] | None) -> tuple[Floats, Floats]:
    """Their standard deviations and their means."""
    if (is_constant := ~(np.fmax.reduce(rows) > np.fmin.reduce(rows))).any():
        name = (names or range(rows.shape[1]))[is_constant.argmax()]
        raise ValueError(
            f"covariates column {name!r} never changes. Leave it out: the logits have an intercept already."
        )
    return np.nanstd(rows, axis=0), np.nanmean(rows, axis=0)


def _are_names(given: Any) -> bool:
    return isinstance(given, list | tuple) and len(given) > 0 and all(isinstance(name, str) for name in given)


def _picked(table: Any, names: list[str]) -> Any:
    if absent := [name for name in names if name not in getattr(table, "columns", ())]:
        raise ValueError(f"covariates names {absent[0]!r}, but there is no data frame here with that column.")
    return table[list(names)]


def _table(given: Any, reader: Reader) -> Array:
    is_named_series = hasattr(given, "to_frame") and given.name is not None
    table = reader.read(given.to_frame() if is_named_series else given, "covariates")
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or not table.shape[1] or reader.width not in (None, table.shape[1]):
        raise ValueError(f"covariates must have shape (frames, {reader.width or 'covariates'}), not {table.shape}.")
    reader.width = table.shape[1]
    return table


def _check_order(own: Any, other: Any) -> None:
    """Rows are matched by place, which is surely a mistake if they have the same labels in another order."""
    if own is not None and other is not None and not own.equals(other) and set(own) == set(other):
        raise ValueError("covariates has the index of X, but in another order. Put its rows in the same order.")
