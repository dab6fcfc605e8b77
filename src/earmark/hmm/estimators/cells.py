"""Reading one column of a table as numbers, with errors that name the row and the column."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from earmark.arrays import Floats
from earmark.hmm.domains import FINITE
from earmark.hmm.estimators.reading import is_missing, numbers
from earmark.hmm.families import Family
from earmark.text import some_of


def _place(name: str, cells: Any, row: int, column: Hashable) -> str:
    label = cells.index[row] if hasattr(cells, "iloc") else row
    return f"{name} row {row}{'' if str(label) == str(row) else f' ({label})'}, column {column!r},"


def _listed(cells: Any) -> list[Any]:
    return list((cells if isinstance(cells, np.ndarray) else np.array(cells, object)).ravel().tolist())


def read_numbers(cells: Any, family: Family | None, name: str, column: Hashable) -> Floats:
    """They must be in the support of the `family`, or be finite if they are a regressor's."""
    try:
        values = np.atleast_1d(numbers(cells, name)).astype(np.float64, copy=False)
    except ValueError:
        for row, cell in enumerate(_listed(cells)):
            if not is_missing(cell) and not isinstance(cell, int | float | np.number):
                raise ValueError(f"{_place(name, cells, row, column)} is {cell!r}, which is not a number.") from None
        raise
    if values.ndim != 1:
        raise ValueError(f"{name}'s column {column!r} must be flat, but has shape {values.shape}.")
    if (wrong := (support := family.support if family else FINITE).excludes(values)).any():
        row, kind = int(wrong.argmax()), type(family).__name__ if family else "a regressor"
        cure = "" if values[row] else f" ZeroInflated({kind}()) takes zeros."
        raise ValueError(
            f"{_place(name, cells, row, column)} is {values[row]:g}; for {kind} it must be {support.description}.{cure}"
        )
    return values


def read_categories(cells: Any, categories: list[Hashable], name: str, column: Hashable) -> Floats:
    """Each cell's place among the `categories`."""
    places, values = {category: float(place) for place, category in enumerate(categories)}, _listed(cells)
    found = np.array([places.get(value, np.nan) for value in values])
    for row in np.flatnonzero(np.isnan(found)).tolist():
        if not is_missing(values[row]):
            known = some_of(list(map(repr, categories)))
            raise ValueError(f"{_place(name, cells, row, column)} is {values[row]!r}, but the categories are {known}.")
    return found


class Categories:
    """Those of one column, as they turn up. A pandas categorical keeps its own order, and any others are sorted."""

    def __init__(self) -> None:
        self._ordered, self._seen = dict[Hashable, None](), set[Any]()

    def note(self, cells: Any) -> None:
        ordered: Iterable[Hashable] = getattr(getattr(cells, "dtype", None), "categories", ())
        self._ordered.update(dict.fromkeys(ordered))
        # A gap turns a column of whole numbers into floats.
        distinct = (value for value in set(_listed(cells)) if not is_missing(value))
        self._seen.update(
            int(value) if isinstance(value, float) and value.is_integer() else value for value in distinct
        )

    def listed(self) -> list[Hashable]:
        rest = self._seen - self._ordered.keys()
        return [*self._ordered, *sorted(rest, key=str if any(isinstance(each, str) for each in rest) else None)]
