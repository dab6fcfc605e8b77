"""What the passes of a sweep work on."""

from typing import NamedTuple

from earmark.arrays import Floats
from earmark.compiler import inline
from earmark.hmm.kernels.trellis.rows import Rows, look_up
from earmark.simd.lanes import WIDTH, Lanes, Mask, highest, lane_numbers, lowest, minimum, splat
from earmark.simd.memory import Pointer, Vectors, gather

FIRST, LENGTH, BEFORE, AFTER, SEQUENCE = range(5)  # the rows of a table of pieces
READ_TOGETHER = WIDTH  # frames of a lone piece
FIXED_ROWS = 2 * READ_TOGETHER + 4  # those of `Memory`, with one frame of history


class Pieces(NamedTuple):
    """The stretch of frames that each lane follows, and the seams `before` and `after` it.

    Seam 0 stands for a sequence's own start and end. There are `used` pieces, and the other lanes repeat one.
    """

    first: Lanes
    length: Lanes
    before: Lanes
    after: Lanes
    sequence: Lanes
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

    tallies: Vectors  # one for each term of the reverse matrix
    current: Vectors  # `READ_TOGETHER` rows
    spare: Vectors  # as many
    final: Vectors  # two rows
    history: Vectors
    hop: int


@inline
def share_out(rows: Rows, free: Vectors, terms: int, kept_frames: int) -> Memory:
    """With no `kept_frames`, every frame has the same two rows of history."""
    current, hop = free + (terms + 1), 2 * rows.stride if kept_frames else 0
    for term in range(terms):
        free[term] = splat(0.0)
    if rows.pitch > rows.blocks and not rows.is_batch:  # an overhanging load must meet finite numbers
        for gap in range(-1, FIXED_ROWS * rows.stride + hop * kept_frames, rows.pitch):
            current[gap] = splat(0.0)
    spare, final = current + READ_TOGETHER * rows.stride, current + 2 * READ_TOGETHER * rows.stride
    return Memory(free, current, spare, final, final + 2 * rows.stride, hop)


@inline
def pieces_from(rows: Rows, table: Pointer, count: int, first: int, weights: Floats) -> Pieces:
    """As many as fill the lanes, from a table of (5, count). With no `weights`, all weigh one."""
    wanted = first + lane_numbers() if rows.is_batch else splat(first)
    own = minimum(wanted, count - 1)
    length, sequence = look_up(rows, table + LENGTH * count, own), look_up(rows, table + SEQUENCE * count, own)
    return Pieces(
        look_up(rows, table + FIRST * count, own),
        length,
        look_up(rows, table + BEFORE * count, own),
        look_up(rows, table + AFTER * count, own),
        sequence,
        gather(weights, sequence, 1) if len(weights) else splat(1.0),
        wanted < count,
        minimum(count - first, WIDTH) if rows.is_batch else 1,
        lowest(length),
        highest(length),
    )


@inline
def rows_at(rows: Rows, table: Table, pieces: Pieces, t: int | Lanes) -> Lanes:
    """The table's row for each piece's frame `t`. A piece that has ended repeats its last."""
    frames = pieces.first + minimum(pieces.length - 1, t)
    return look_up(rows, table.symbols, frames) if table.by_symbol else frames
