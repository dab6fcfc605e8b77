"""How long jobs say how far they are."""

from collections.abc import Callable, Iterator, Sequence

from earmark.cluster import spread_map
from earmark.parallel import ordered_map

type Progress = Callable[[str, int, int], None]  # the stage's name, steps done, steps in all


def quietly(stage: str, done: int, total: int) -> None:
    """Report to nobody."""


def _tracked[Result](results: Iterator[Result], total: int, stage: str, progress: Progress) -> Iterator[Result]:
    progress(stage, 0, total)
    for done, result in enumerate(results, 1):
        progress(stage, done, total)
        yield result


def tracked_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> Iterator[Result]:
    """`ordered_map`, reporting each result."""
    return _tracked(ordered_map(function, items), len(items), stage, progress)


def tracked_jobs[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> list[Result]:
    """`spread_map`, reporting each result."""
    return list(_tracked(spread_map(function, items), len(items), stage, progress))
