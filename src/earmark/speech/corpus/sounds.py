"""Reading many takes: whole files on all cores, and all the takes of a long recording in one pass over it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

from earmark.audio import files
from earmark.audio.sound import Sound
from earmark.errors import EarmarkError, or_error
from earmark.parallel import ordered_map
from earmark.progress import Progress, quietly
from earmark.speech.corpus.takes import Take

Reader = Callable[[], Sound]
_BATCH = 16  # takes that are read in one task


def in_batches(takes: Sequence[Take], size: int) -> Iterator[dict[int, Reader]]:
    """The takes' readers, by their numbers. Whole files come first, and in order."""
    spans = defaultdict[Path, list[tuple[files.Span, int]]](list)
    for number, take in enumerate(takes):
        if take.span:
            spans[take.path].append((take.span, number))
    whole = ((number, take.read) for number, take in enumerate(takes) if not take.span)
    readers = chain(whole, *(_span_readers(path, sorted(own)) for path, own in spans.items()))
    while batch := dict(islice(readers, size)):
        yield batch


def _span_readers(path: Path, spans: list[tuple[files.Span, int]]) -> Iterator[tuple[int, Reader]]:
    sounds = files.read_spans(path, [span for span, _ in spans])
    outcome: Sound | EarmarkError | None = None
    for _, number in spans:
        if not isinstance(outcome, EarmarkError):  # which then holds for the rest too
            outcome = or_error(next, sounds)
        yield number, partial(_unwrapped, outcome)


def _unwrapped(outcome: Sound | EarmarkError) -> Sound:
    if isinstance(outcome, EarmarkError):
        raise outcome
    return outcome


def try_takes[Result](
    use: Callable[[int, Sound], Result], takes: Sequence[Take], stage: str = "", progress: Progress = quietly
) -> list[Result | EarmarkError]:
    """What `use` makes of each take's number and sound, or else what went wrong."""

    def outcomes_of(batch: dict[int, Reader]) -> dict[int, Result | EarmarkError]:
        return {number: or_error(lambda n: use(n, batch[n]()), number) for number in batch}

    outcomes = dict[int, Result | EarmarkError]()
    progress(stage, 0, len(takes))
    for some in ordered_map(outcomes_of, in_batches(takes, _BATCH)):
        outcomes |= some
        progress(stage, len(outcomes), len(takes))
    return [outcomes[number] for number in range(len(takes))]


def map_takes[Result](
    use: Callable[[int, Sound], Result], takes: Sequence[Take], stage: str, progress: Progress
) -> list[Result]:
    """As `try_takes`, but one error names everything that went wrong."""
    outcomes = try_takes(use, takes, stage, progress)
    if problems := dict.fromkeys(str(outcome) for outcome in outcomes if isinstance(outcome, EarmarkError)):
        raise EarmarkError("\n".join(problems))
    return [outcome for outcome in outcomes if not isinstance(outcome, EarmarkError)]
