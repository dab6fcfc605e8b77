"""From one sequence as a user has it, such as a data frame or a list of words, to an array of numbers."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from earmark.arrays import Array
from earmark.text import some_of


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or value != value


def numbers(values: Any, name: str) -> Array:
    """An array of numbers in which NaN stands for whatever was missing."""
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        array = np.asarray(values)
        if array.dtype.kind in "iuf":
            return array
        if array.dtype.kind not in "bO":
            raise TypeError(f"it holds {array.dtype}")
        if hasattr(values, "iloc"):  # pandas can do it much faster
            return np.asarray(values.to_numpy(np.float64, na_value=np.nan))
        if array.dtype.kind == "O":
            array = np.reshape([np.nan if _is_missing(value) else value for value in array.flat], array.shape)
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from error


@dataclass
class Reader:
    """What a model expects of its frames, as far as that is known: their `width`, and their columns' `names`.

    `symbols` numbers the texts that a model of symbols takes, and is None for any other model.
    While it `is_learning`, the reader takes any names and symbols that it lacks from the data.
    """

    width: int | None = None
    names: list[Hashable] | None = None
    symbols: dict[Hashable, int] | None = None
    is_learning: bool = False
    _categories: list[Hashable] = field(default_factory=list)
    _seen: set[Hashable] = field(default_factory=set)

    def read(self, values: Any, name: str) -> Array:
        if hasattr(values, "columns"):
            values = self._in_order(values, name)
        if self.symbols is not None and (texts := _as_texts(values)) is not None:
            return self._numbered(texts, self.symbols, name, values)
        return numbers(values, name)

    def settle(self) -> bool:
        """Stop learning. If there were new symbols, they now have their numbers, and the data must be read again."""
        self.is_learning = False
        if self._seen:
            ordered = dict.fromkeys([*self._categories, *sorted(self._seen, key=str)])
            self.symbols = {symbol: number for number, symbol in enumerate(ordered)}
        return bool(self._seen)

    def _in_order(self, table: Any, name: str) -> Any:
        own = list(table.columns)
        if self.names is None and self.is_learning:
            self.names = own
        if self.names is None or own == self.names or len(own) == 1 == len(self.names):
            return table
        if len(set(own)) == len(own) == len(self.names) and set(own) == set(self.names):
            return table[self.names]
        if list(range(len(own))) in (own, self.names):  # pandas' numbers for columns that have no names
            return table
        given, wanted = (some_of(list(map(repr, each))) for each in (own, self.names))
        raise ValueError(f"{name} has the columns {given}, but the model's are {wanted}.")

    def _numbered(self, texts: Array, symbols: dict[Hashable, int], name: str, given: Any) -> Array:
        distinct = [text for text in dict.fromkeys(texts.flat) if not _is_missing(text)]
        if self.is_learning and not symbols:
            for dtype in list(given.dtypes) if hasattr(given, "columns") else [getattr(given, "dtype", None)]:
                self._categories += list(getattr(dtype, "categories", ()))
            self._seen.update(distinct)
            return np.zeros(texts.shape)
        if unknown := [text for text in distinct if text not in symbols]:
            place = next(number for number, text in enumerate(texts.flat) if text is unknown[0])
            known = some_of(list(map(repr, symbols))) or "numbers, since symbols_ is not set"
            raise ValueError(f"{name}[{place}] is {unknown[0]!r}, which is no symbol of this model. They are {known}.")
        return np.reshape([symbols.get(text, np.nan) for text in texts.flat], texts.shape)


def _as_texts(values: Any) -> Array | None:
    """As an array of objects, if there is any text among them. A lone string is a sequence of letters."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return None
    values = list(values) if isinstance(values, str) else values
    try:
        if np.asarray(values).dtype.kind not in "OUST":
            return None
    except ValueError:  # it is ragged, which `numbers` will explain
        return None
    objects = np.asarray(values, object)
    return objects if any(isinstance(value, str | bytes) for value in objects.flat) else None
