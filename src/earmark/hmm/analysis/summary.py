"""A fitted model as a table."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Floats
from earmark.hmm.analysis.uncertainty import Uncertainty, interval
from earmark.hmm.parameter import Parameter
from earmark.hmm.ties import HELD

_MOST_PRINTED = 200  # rows
_OFF_PEAK = 0.5  # nats


class Row(NamedTuple):
    parameter: str
    state: int
    term: str
    estimate: float
    standard_error: float
    lower: float
    upper: float
    note: str


@dataclass(frozen=True, repr=False)
class Summary:
    """What `summary` found. It prints as a table.

    Attributes
    ----------
    estimates, standard_errors, lower, upper
        Each maps a parameter's name to an array whose first axis is the state. A parameter that is held, lies at the
        limit of its range, or cannot be told from another has NaN in the last three, and so has any without data.
    covariance
        Of all the entries of `estimates`, flattened and in turn. It is None without data.
    """

    estimates: dict[str, Floats]
    standard_errors: dict[str, Floats]
    lower: dict[str, Floats]
    upper: dict[str, Floats]
    covariance: Floats | None
    _level: float
    _facts: list[str]
    _rows: list[Row] = field(default_factory=list)

    @staticmethod
    def of(
        named: Mapping[str, Parameter],
        labels: Mapping[str, Sequence[Hashable]],
        facts: list[str],
        found: Uncertainty | None,
        level: float,
    ) -> Summary:
        """`labels` has the names that the parameters leave to the estimator, and `facts` are the lines above."""
        errors = found.errors if found else {name: np.full(each.values.shape, np.nan) for name, each in named.items()}
        ends = {name: interval(each, errors[name], level) for name, each in named.items()}
        if found and found.gain > _OFF_PEAK:
            facts = [*facts, "The model is not at its best fit to these data, so the standard errors do not hold."]
        lower, upper = ({name: both[side] for name, both in ends.items()} for side in (0, 1))
        estimates = {name: each.values.copy() for name, each in named.items()}
        summary = Summary(estimates, errors, lower, upper, found.covariance if found else None, level, facts)
        summary._rows.extend(row for name, each in named.items() for row in summary._rows_of(name, each, labels))
        return summary

    def _rows_of(self, name: str, parameter: Parameter, labels: Mapping[str, Sequence[Hashable]]) -> Iterator[Row]:
        """Zeros that are held say only that a move or a term is not there."""
        numbers = parameter.ties.numbers
        axes = [labels.get(axis) if isinstance(axis, str) else axis for axis in parameter.labels]
        is_shared = np.bincount(numbers.ravel() + 1)[numbers + 1] > 1
        for at in map(tuple, np.argwhere((numbers != HELD) | (parameter.values != 0)).tolist()):
            term = ", ".join(
                str(entry if axis is None else axis[entry]) for axis, entry in zip(axes, at[1:], strict=True)
            )
            values = [float(each[name][at]) for each in (self.estimates, self.standard_errors, self.lower, self.upper)]
            is_lost = self.covariance is not None and np.isnan(values[1])
            note = (
                "held"
                if numbers[at] == HELD
                else "at a limit, or not identified"
                if is_lost
                else "tied" * int(is_shared[at])
            )
            yield Row(name, at[0], term, values[0], values[1], values[2], values[3], note)

    def to_frame(self) -> Any:
        """The table as a pandas data frame, indexed by parameter, state and term."""
        import pandas

        return pandas.DataFrame(self._rows, columns=Row._fields).set_index(list(Row._fields[:3]))

    def __repr__(self) -> str:
        heads = "Parameter", "State", "Term", "Estimate", "Std. error", f"{self._level * 100:g}% from", "to", ""
        cells = [heads, *([_text(value) for value in row] for row in self._rows[:_MOST_PRINTED])]
        widths = [max(map(len, column)) * any(column[1:]) for column in zip(*cells, strict=True)]
        lines = [
            "  ".join(
                f"{cell:{side}{width}}" for cell, side, width in zip(row, "<><>>>><", widths, strict=True) if width
            )
            for row in cells
        ]
        if (more := len(self._rows) - _MOST_PRINTED) > 0:
            lines.append(f"to_frame() has {more:,} more rows.")
        return "\n".join([*self._facts, "", *map(str.rstrip, lines)])


def _text(value: object) -> str:
    return ("" if np.isnan(value) else f"{value:#.4g}".removesuffix(".")) if isinstance(value, float) else str(value)
