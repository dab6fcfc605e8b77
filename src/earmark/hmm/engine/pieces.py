"""Plans for a sweep: the stretches of frames that the lanes of a vector follow side by side."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, bounds_of
from earmark.hmm.kernels.trellis.operands import LENGTH
from earmark.simd.lanes import WIDTH

MARGINS_IN_PIECE = 16  # at most


@dataclass(frozen=True, slots=True)
class Plan:
    """The `table` of pieces that the kernel takes. They have `frames` in all, which batches get through in `steps`."""

    table: Ints
    sequences: int
    longest: int
    frames: int
    steps: int

    @staticmethod
    def of(first: Ints, length: Ints | int, before: Ints | int, after: Ints | int, sequence: Ints | int) -> Plan:
        table = np.empty((5, len(first)), np.int64)
        table[0], table[1], table[2], table[3], table[4] = first, length, before, after, sequence
        table = table.take(np.argsort(-table[LENGTH], kind="stable"), axis=1)  # a batch lasts as long as its longest
        lengths = table[LENGTH]
        return Plan(table, int(np.max(sequence)) + 1, int(lengths[0]), int(lengths.sum()), int(lengths[::WIDTH].sum()))


class Margins(NamedTuple):
    """The pieces that `lead` up to seams 1, 2, 3 and so on, and those that `follow` them."""

    lead: Plan
    follow: Plan

    @staticmethod
    def around(cuts: Ints, margin: int, sequence: Ints | int) -> Margins:
        seams = np.arange(1, len(cuts) + 1)
        return Margins(Plan.of(cuts - margin, margin, 0, seams, sequence), Plan.of(cuts, margin, seams, 0, sequence))

    @staticmethod
    @lru_cache(maxsize=8)
    def of_excerpts(count: int, margin: int) -> Margins:
        """For frames that are only margins, seam after seam."""
        return Margins.around(np.arange(1, 2 * count, 2) * margin, margin, 0)


@lru_cache(maxsize=64)  # training asks again at every step
def whole_sequences(packed_bounds: bytes, goes_on: bool) -> Plan:
    """A piece for each sequence. One that `goes_on` ends at seam 1."""
    bounds = np.frombuffer(packed_bounds, np.int64)
    return Plan.of(bounds[:-1], np.diff(bounds), 0, goes_on, np.arange(len(bounds) - 1))


@lru_cache(maxsize=64)
def cut_sequences(packed_bounds: bytes, goes_on: bool, margin: int) -> tuple[Plan, Margins | None]:
    """Pieces of like length that fill whole batches, and the margins of any cuts."""
    bounds = np.frombuffer(packed_bounds, np.int64)
    lengths, frames = np.diff(bounds), int(bounds[-1])
    spare = len(lengths) - 1  # rounding up may cost a piece for each further sequence
    slots = -(-(-(-frames // (MARGINS_IN_PIECE * margin)) + spare) // WIDTH) * WIDTH
    parts = np.clip(-(-lengths * (slots - spare) // frames), 1, np.maximum(lengths // margin, 1))
    sequence = np.repeat(np.arange(len(lengths)), parts)
    number = np.arange(len(sequence)) - bounds_of(parts)[sequence]
    first, is_cut = bounds[sequence] + lengths[sequence] * number // parts[sequence], number > 0
    before = np.where(is_cut, is_cut.cumsum() + goes_on, 0)
    pieces = Plan.of(first, np.diff(first, append=frames), before, np.append(before[1:], goes_on), sequence)
    return pieces, Margins.around(first[is_cut], margin, sequence[is_cut]) if is_cut.any() else None
