"""What the passes of a sweep share."""

from typing import NamedTuple

from earmark.compiler import inline
from earmark.hmm.kernels.trellis.rows import Rows, look_up
from earmark.simd.lanes import Lanes, Mask, minimum
from earmark.simd.memory import Pointer, Vectors

READ_TOGETHER = 8  # frames


class Pieces(NamedTuple):
    """The stretch of frames that each lane follows, and the seams `before` and `after` it.

    Seam 0 stands for a sequence's own start and end. There are `used` pieces, and the other lanes repeat one.
    """

    first: Lanes
    length: Lanes
    before: Lanes
    after: Lanes
    weight: Lanes
    is_used: Mask
    used: int
    shortest: int
    longest: int


class Seams(NamedTuple):
    """For the frame that follows each seam, the log prediction and the posterior, as tables of (seams, states).

    As they are given, seam 0 has the log probabilities of starting and of stopping. As they are found, it has nothing
    of use, and the expected starts.
    """

    predictions: Pointer
    shares: Pointer


class Table(NamedTuple):
    """A row of `values` for each frame or, `by_symbol`, for each symbol."""

    values: Pointer
    symbols: Pointer
    by_symbol: bool


class Memory(NamedTuple):
    """Working rows. `history` has a frame's prediction and then its belief, and the next frame's `hop` vectors on."""

    current: Vectors  # `READ_TOGETHER` rows
    final: Vectors  # two rows
    history: Vectors
    hop: int


@inline
def rows_at(rows: Rows, table: Table, pieces: Pieces, t: int) -> Lanes:
    """The table's row for each piece's frame `t`. A piece that has ended repeats its last."""
    frames = pieces.first + minimum(pieces.length - 1, t)
    return look_up(rows, table.symbols, frames) if table.by_symbol else frames
