"""The hidden half of a model: where it starts, how it moves and where it may stop."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Bools, Floats
from earmark.checks import SUM_TOLERANCE, checked_array, place
from earmark.hmm.engine.packing import PackedChain


class Chain:
    """A Markov chain. It never changes, and keeps the forms in which the kernels take it, so make it once.

    Parameters
    ----------
    start
        Shape (states,). The probability of each state at the first frame.
    transitions
        Shape (states, states), as an array or a SciPy sparse matrix. Entry [i, j] is the probability of moving from
        state i to state j. Zeros cost no time in either form, and no memory in a sparse matrix.
    may_end
        Shape (states,), of booleans: the states in which a sequence may stop. None allows all.
    normalised
        If False, the probabilities may be any weights from 0 to 1, and a path's score is the product of its weights.

    Raises
    ------
    ValueError
        If a shape or a value is wrong. The message names the place.
    """

    is_normalised, is_extended, memory = True, False, 0

    def __init__(
        self, start: ArrayLike, transitions: Any, may_end: ArrayLike | None = None, *, normalised: bool = True
    ) -> None:
        first = checked_array("start", start, (None,), least=0)
        ends = None if may_end is None else np.array(may_end)
        if ends is not None and (ends.dtype != np.bool_ or ends.shape != first.shape):
            raise ValueError(f"may_end must have a boolean for each of the {len(first)} states.")
        if hasattr(transitions, "tocsr"):
            matrix = _checked_sparse(transitions, len(first))
            moves = matrix.data
        else:
            matrix = checked_array("transitions", transitions, (len(first),) * 2, least=0)
            moves = matrix.ravel()
        for name, values in ("start", first), ("transitions", matrix):
            if normalised and (wrong := abs((sums := values.sum(axis=-1)) - 1) > SUM_TOLERANCE).any():
                raise ValueError(f"{place(name, wrong)} must sum to 1, but sums to {np.extract(wrong, sums)[0]:.8g}.")
            if values.max() > 1 + SUM_TOLERANCE:
                raise ValueError(f"{name} must have no weight above 1, but has {values.max():g}.")
        self.is_normalised = normalised
        self._lay_out(first, matrix, moves, ends)
        for array in first, ends, matrix if isinstance(matrix, np.ndarray) else matrix.data:
            if array is not None:  # an edit would go unseen
                array.flags.writeable = False

    @staticmethod
    def unchecked(start: Floats, transitions: Floats, may_end: Bools | None = None) -> Chain:
        """For training, which makes a chain at every step from float64 arrays that it knows to be right."""
        (chain := Chain.__new__(Chain))._lay_out(start, transitions, transitions.ravel(), may_end)
        return chain

    def _lay_out(self, start: Floats, transitions: Any, moves: Floats, may_end: Bools | None) -> None:
        self.n_states, self.start, self.transitions, self.may_end = len(start), start, transitions, may_end
        self.packed = PackedChain(start, transitions, moves, may_end)

    def __repr__(self) -> str:
        return f"<Chain of {self.n_states} states and {len(self.packed.arcs.places)} transitions>"


def _checked_sparse(transitions: Any, states: int) -> Any:
    from scipy.sparse import csr_array

    if transitions.shape != (states, states):
        raise ValueError(f"transitions must have shape ({states}, {states}), not {transitions.shape}.")
    (matrix := csr_array(transitions, dtype=np.float64, copy=True)).sum_duplicates()
    matrix.eliminate_zeros()
    if (wrong := ~(np.isfinite(matrix.data) & (matrix.data > 0))).any():
        row, column = (axis[wrong.argmax()] for axis in matrix.tocoo().coords)
        raise ValueError(f"transitions[{row}, {column}] is {matrix.data[wrong][0]}; it must be finite and at least 0.")
    return matrix
