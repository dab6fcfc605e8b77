"""Praat's TextGrids, in the long or the short text format."""

import re
from collections.abc import Iterator
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.text import read_text

Label = tuple[float, float, str]
# By Praat's manual, the data are the free-standing numbers and the quoted texts. All else is a comment.
_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|!.*|([-+]?\.?\d[\d.eE+-]*+)(?!\S)|[^\s"=]+')


def read_textgrid(path: Path) -> list[Label]:
    """The tier that is named "words" or "word", or else the only interval tier."""
    text = read_text(path)
    try:
        tiers = list(_interval_tiers(text))
    except (ValueError, OverflowError) as error:
        raise EarmarkError(f"{path}: is damaged, or not a TextGrid in a text format ({error}).") from error
    chosen = [labels for name, labels in tiers if name.lower() in ("word", "words")] or [labels for _, labels in tiers]
    if len(chosen) != 1:
        raise EarmarkError(f"{path}: has {len(chosen)} interval tiers. Name the one with the words 'words'.")
    return chosen[0]


def _interval_tiers(content: str) -> Iterator[tuple[str, list[Label]]]:
    tokens = (match for match in _TOKEN.finditer(content) if match.lastindex)

    def take(group: int) -> str:
        if (match := next(tokens, None)) is None:
            raise ValueError("it ends too soon")
        if match.lastindex != group:
            raise ValueError(f"{match[0][:40]} is out of place")
        return match[group].replace('""', '"')

    def text() -> str:
        return take(1)

    def number() -> float:
        return float(take(2))

    _, _, _, _, tier_count = text(), text(), number(), number(), number()
    for _ in range(int(tier_count)):
        kind, name, _, _, count = text(), text(), number(), number(), number()
        if kind == "IntervalTier":
            yield name, [(number(), number(), text()) for _ in range(int(count))]
        else:
            for _ in range(int(count)):
                number(), text()
    if next(tokens, None):
        raise ValueError("it holds more than its sizes say")
