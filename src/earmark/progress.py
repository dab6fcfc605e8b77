"""How long jobs say how far they are."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from earmark.parallel import Item, Result, ordered_map

Progress: TypeAlias = Callable[[str, int, int], None]  # the stage's name, steps done, steps in all


def quietly(stage: str, done: int, total: int) -> None:
    """Report to nobody."""


def tracked_map(
    function: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> Iterator[Result]:
    """`ordered_map`, reporting each result."""
    progress(stage, 0, len(items))
    for done, result in enumerate(ordered_map(function, items), 1):
        progress(stage, done, len(items))
        yield result
