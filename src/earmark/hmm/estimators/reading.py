"""From one sequence as a user has it, such as a data frame or a list of words, to an array of numbers."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Floats
from earmark.hmm.engine import Sequences
from earmark.text import some_of


def is_missing(value: Any) -> bool:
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
            array = np.reshape([np.nan if is_missing(value) else value for value in array.flat], array.shape)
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

    @property
    def n_lags(self) -> int:
        """How far back a frame reaches for its lags."""
        return 0

    def takes_as_it_is(self, values: Any) -> bool:
        is_table = type(values) is np.ndarray and values.ndim == 2 and values.shape[1] == self.width
        return bool(is_table and values.size and values.dtype.kind in "iuf")

    def frames(self, values: Any, name: str) -> Array:
        """Of one sequence."""
        return _shaped(self.read(values, name), self.width, name)

    def sequences(self, values: Any, lengths: ArrayLike | None) -> Sequences:
        """That lie end to end."""
        frames = self.read(values, "X")
        is_a_row = self.width == 1 and frames.ndim == 2 and len(frames) == 1 and not hasattr(values, "columns")
        return Sequences.of(_shaped(frames.T if is_a_row else frames, self.width, "X"), lengths)

    def joined(self, earlier: Array, later: Array) -> Floats:
        """Two stretches of frames as one sequence."""
        return np.concatenate([earlier, later], dtype=np.float64)

    def unknown_frames(self, count: int, regressors: Any, earlier: Array | None = None) -> Floats:
        """Frames that are missing but for their `regressors`, after any `earlier` ones. Alone, they need no columns."""
        if regressors is not None:
            raise ValueError("The model has no regressors.")
        return (
            np.empty((count, 0))
            if earlier is None
            else self.joined(earlier, np.full((count, earlier.shape[1]), np.nan))
        )

    def learned(self) -> dict[str, Any]:
        """What it knows of the data's form, as the estimator's attributes."""
        found = {"feature_names_in_": self.names, "symbols_": list(self.symbols or ())}
        return {name: np.fromiter(own, object) for name, own in found.items() if own}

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
        distinct = [text for text in dict.fromkeys(texts.flat) if not is_missing(text)]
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


def _shaped(array: Array, width: int | None, name: str) -> Array:
    if not array.size:
        raise ValueError(f"{name} is empty.")
    frames = array[:, None] if array.ndim == 1 else array
    if frames.ndim != 2 or width not in (None, frames.shape[1]):
        raise ValueError(f"{name} must have shape (frames, {width or 'features'}), not {array.shape}.")
    return frames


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
