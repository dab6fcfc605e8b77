"""Where the backward pass puts what it finds."""

from earmark.arrays import Floats, Ints
from earmark.compiler import inline
from earmark.simd.lanes import Lanes, Mask, load, peek, store, store_only


@inline
def record(occupancy: Floats, by_row: bool, rows: Ints, t: int, state: int, share: Lanes, live: Mask) -> None:
    """Write frame `t`'s posterior or, `by_row`, add it to the padded counts of the frame's symbol."""
    if by_row:
        at = peek(rows, t) * occupancy.shape[1] + state
        store(occupancy, at, load(occupancy, at) + share)
    else:
        store_only(occupancy, t * occupancy.shape[1] + state, share, live)
