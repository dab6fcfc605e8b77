"""How long jobs say how far they are."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from earmark.cluster import spread_map
from earmark.parallel import Item, Result, ordered_map

Progress: TypeAlias = Callable[[str, int, int], None]  # the stage's name, steps done, steps in all


def quietly(stage: str, done: int, total: int) -> None:
    """Report to nobody."""


def _tracked(results: Iterator[Result], total: int, stage: str, progress: Progress) -> Iterator[Result]:
    progress(stage, 0, total)
    for done, result in enumerate(results, 1):
        progress(stage, done, total)
        yield result


def tracked_map(
    function: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> Iterator[Result]:
    """`ordered_map`, reporting each result."""
    return _tracked(ordered_map(function, items), len(items), stage, progress)


def tracked_jobs(
    function: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> list[Result]:
    """`spread_map`, reporting each result."""
    return list(_tracked(spread_map(function, items), len(items), stage, progress))
