"""Between a table as a user has it and the frames that `Columns` takes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Floats
from earmark.hmm.engine import Sequences
from earmark.hmm.estimators.cells import Categories, read_categories, read_numbers
from earmark.hmm.estimators.reading import Reader
from earmark.hmm.families import Categorical, Family
from earmark.hmm.families.layout import Layout
from earmark.text import some_of

type Families = Family | Sequence[Family] | Mapping[Hashable, Family]


def by_column(given: Families, names: Sequence[Hashable] | None = None) -> dict[Hashable, Family]:
    """A list has a family for each of the columns `names`, and a lone family is for them all. Regressors have none."""
    listed = list(given.values() if isinstance(given, Mapping) else given if isinstance(given, Sequence) else [given])
    if not listed or not all(isinstance(each, Family) for each in listed):
        raise ValueError(f"Each column needs a family, such as Normal(), but there is {given!r}.")
    if isinstance(given, Mapping):
        return dict(given)
    own = [name for name in names or range(len(listed)) if not any(name in family.regressors for family in listed)]
    if isinstance(given, Family) and own:
        return {tuple(own): given} if given.is_joint else dict.fromkeys(own, given)
    if len(own) != len(listed):
        raise ValueError(f"emission has {len(listed)} families, but X has {len(own)} columns for them.")
    return dict(zip(own, listed, strict=True))


@dataclass
class TableReader(Reader):
    """Takes the columns that the `given` families need. If they are not a dictionary, `names` says which those are.

    `categories` has those of the categorical columns whose families leave them open.
    """

    given: Families = ()
    categories: dict[Hashable, list[Hashable]] = field(default_factory=dict)
    _found: dict[Hashable, Categories] = field(default_factory=dict)

    def families(self) -> dict[Hashable, Family]:
        return {key: self._completed(key, family) for key, family in by_column(self.given, self.names).items()}

    def _completed(self, key: Hashable, family: Family) -> Family:
        is_open = isinstance(family, Categorical) and family.categories is None and key in self.categories
        return replace(family, categories=self.categories[key]) if is_open else family  # type: ignore[call-arg]

    @property
    def n_lags(self) -> int:
        return max(family.n_lags for family in self.families().values())

    def takes_as_it_is(self, values: Any) -> bool:
        return False

    def settle(self) -> bool:
        self.is_learning = False
        self.categories.update({key: found.listed() or [0] for key, found in self._found.items()})
        return bool(self._found)

    def learned(self) -> dict[str, Any]:
        return super().learned() | ({"categories_": self.categories} if self._found else {})

    def sequences(self, values: Any, lengths: ArrayLike | None) -> Sequences:
        sequences = Sequences.of(frames := self.frames(values, "X"), lengths)
        if len(sequences) > 1:
            Layout(self.families()).add_lags(frames, sequences.bounds)
        return sequences

    def frames(self, values: Any, name: str) -> Floats:
        table, own = _as_table(values, name)
        if self.is_learning and self.names is None:
            self.names = Layout(self.families()).named if isinstance(self.given, Mapping) else own
        layout = Layout(families := self.families())
        sources = self._matched(own, self._order(layout), name)
        owners = {column: families[key] for key, place in layout.places.items() for column in place.columns}
        columns = [self._read(table[sources[column]], owners.get(column), name, column) for column in layout.named]
        if len({len(column) for column in columns}) > 1 or not len(columns[0]):
            raise ValueError(f"{name} has columns of unlike lengths." if len(columns[0]) else f"{name} is empty.")
        frames = np.empty((len(columns[0]), layout.width), order="F")
        frames.T[: len(columns)] = columns
        layout.add_lags(frames, np.array([0, len(frames)]))
        return frames

    def _order(self, layout: Layout) -> list[Hashable]:
        """In which a plain array has the columns."""
        if _are_numbers(layout.named):
            return sorted(layout.named)  # type: ignore[type-var]
        return layout.named if isinstance(self.given, Mapping) or self.names is None else self.names

    def _matched(self, own: list[Hashable], wanted: list[Hashable], name: str) -> dict[Hashable, Hashable]:
        """Which of a table's `own` columns each that is `wanted` is: by name or, if one side has none, by place."""
        may_have_more = isinstance(self.given, Mapping) or not _are_numbers(own)
        if set(wanted) <= set(own) and (may_have_more or len(own) == len(wanted)):
            return {column: column for column in wanted}
        if len(own) == len(wanted) and (len(own) == 1 or _are_numbers(own) or _are_numbers(wanted)):
            return dict(zip(wanted, own, strict=True))
        have, need = (some_of(list(map(repr, each))) for each in (own, wanted))
        raise ValueError(f"{name} has the columns {have}, but the model needs {need}.")

    def _read(self, cells: Any, family: Family | None, name: str, column: Hashable) -> Floats:
        if not isinstance(family, Categorical):
            return read_numbers(cells, family, name, column)
        if (listed := family.listed) is not None:
            return read_categories(cells, listed, name, column)
        self._found.setdefault(column, Categories()).note(cells)
        return np.zeros(np.size(cells))

    def joined(self, earlier: Array, later: Array) -> Floats:
        frames = super().joined(earlier, later)
        Layout(self.families()).add_lags(frames, np.array([0, len(frames)]))
        return frames

    def unknown_frames(self, count: int, regressors: Any, earlier: Array | None = None) -> Floats:
        layout = Layout(self.families())
        frames, first = np.full((count, layout.width), np.nan), len(layout.described)
        if (regressors is None) == bool(layout.regressors):
            names = some_of(list(map(repr, layout.regressors)))
            raise ValueError(f"Give regressors= the new frames' {names}." if names else "The model has no regressors.")
        if layout.regressors:
            table, own = _as_table(regressors, "regressors")
            for at, (column, source) in enumerate(self._matched(own, layout.regressors, "regressors").items(), first):
                if (
                    len(values := read_numbers(table[source], None, "regressors", column)) != count
                    or np.isnan(values).any()
                ):
                    raise ValueError(f"regressors must have a value of {column!r} for each of the {count} new frames.")
                frames[:, at] = values
        if earlier is None:
            return frames
        if np.isnan((frames := self.joined(earlier, frames))[len(earlier), len(layout.named) :]).any():
            raise ValueError("X must end with the values that the next frame's lags need. End it before the last gap.")
        return frames

    def written(self, frames: Array, as_frame: bool) -> Any:
        """The inverse of `frames`. Columns that have names make a data frame, if that is wanted."""
        layout = Layout(families := self.families())
        columns = dict(zip(layout.named, frames.T, strict=False))
        for key, family in families.items():
            if isinstance(family, Categorical):
                columns[key] = np.array(family.listed, None if _are_numbers(family.listed) else object)[
                    columns[key].astype(int)
                ]
            elif family.support.is_whole:
                columns[key] = columns[key].astype(np.int64)
        ordered = {column: columns[column] for column in self._order(layout)}
        if not as_frame or _are_numbers(layout.named):
            return np.column_stack(list(ordered.values()))
        import pandas

        return pandas.DataFrame(ordered)


def _are_numbers(names: Any) -> bool:
    return all(isinstance(name, int | np.integer) for name in names)


def _as_table(values: Any, name: str) -> tuple[Any, list[Hashable]]:
    """Something that gives a column for its name, and those names. An array's are numbers."""
    if hasattr(values, "columns") or isinstance(values, Mapping):
        names = list(values if isinstance(values, Mapping) else values.columns)
        if len(set(names)) < len(names):
            raise ValueError(f"{name} has two columns called {next(n for n in names if names.count(n) > 1)!r}.")
        return values, names
    if hasattr(values, "to_frame"):
        return {values.name or 0: values}, [values.name or 0]
    array = values if isinstance(values, np.ndarray) else np.array(values, object)
    if array.dtype.names:
        return array, list(array.dtype.names)
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            f"{name} must have shape (frames, columns), not {array.shape}." if array.size else f"{name} is empty."
        )
    return array.reshape(len(array), -1).T, list(range(array[:1].size))
