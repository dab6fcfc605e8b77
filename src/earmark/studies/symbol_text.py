"""Reading symbol sequences from a text file."""

import logging
import re
import unicodedata
from pathlib import Path

import numpy as np

from earmark.arrays import Array
from earmark.errors import EarmarkError
from earmark.speech.corpus import word_key
from earmark.text import read_text

MOST_SYMBOLS = 10_000
_LIST_START = re.compile(
    r"""\s*(?:\w+\s*=\s*)?(?:(?:np\.)?array)?[\[(][\[(\s]*(?:['"]\w|\w[\w.]*\s*,|-?\d+\.?[\s\]])|\s*\[\w+ +\w"""
)
_INNERMOST_LIST = re.compile(r"[\[(]([^][()]*)[])]")
_log = logging.getLogger("earmark")


def read_sequences(path: Path) -> tuple[list[Array], list[str]]:
    """The sequences, as numbers, and the symbol that each number stands for.

    A line is a sequence of symbols between spaces, commas or semicolons. If no line has a separator, each
    character is a symbol, unless lines keep repeating: then the file is one sequence, a symbol to a line.
    Sequences may also be lists in brackets.
    """
    lines = [
        line
        for line in unicodedata.normalize("NFC", read_text(path)).splitlines()
        if not line.lstrip().startswith(("#", ">", "sep=", "```"))
    ]
    if any(_LIST_START.match(line) for line in lines):
        lines = _unwrapped(path, "\n".join(lines))
    rows = [row for line in lines if (row := re.findall(r'[^\s,;"，；、]+', line))]
    while len(rows) > 2 and _is_title(rows[0], rows[1:]):
        _log.warning(
            "%s: '%s' is taken for a title, as it has nothing in common with the rest.",
            path,
            " ".join(rows.pop(0))[:60],
        )
    if _is_one_column(rows):
        rows = [[row[0] for row in rows]] if _repeats(rows) else [list(row[0]) for row in rows]
    # Single letters of different case may well be different symbols; whole words are not.
    rows = [[token if len(token) == 1 else word_key(token) for token in row] for row in rows]
    alphabet = sorted(
        {token for row in rows for token in row}, key=lambda token: (len(token) * token.isdecimal(), token)
    )
    if not 2 <= len(alphabet) <= MOST_SYMBOLS:
        raise EarmarkError(f"{path}: has {len(alphabet):,} different symbols; from 2 to {MOST_SYMBOLS:,} are needed.")
    numbers = {token: number for number, token in enumerate(alphabet)}
    return [np.array([numbers[token] for token in row])[:, None] for row in rows], alphabet


def _unwrapped(path: Path, text: str) -> list[str]:
    """The innermost lists, as Python, JSON or NumPy prints them."""
    lists = [" ".join(content.replace("'", " ").split()) for content in _INNERMOST_LIST.findall(text)]
    if any(re.search(r"(^|[ ,])(\.\.\.|…)", content) for content in lists):
        raise EarmarkError(f"{path}: has a list that was cut short with '...' when it was printed.")
    symbols, outside = set(re.findall(r"\w+", " ".join(lists))), _INNERMOST_LIST.sub(" ", text)
    if not lists or symbols & set(re.findall(r"\w+", outside)):
        raise EarmarkError(f"{path}: has symbols both inside and outside brackets, or a bracket that is not closed.")
    return lists


def _is_one_column(rows: list[list[str]]) -> bool:
    return all(len(row) == 1 for row in rows)


def _repeats(rows: list[list[str]]) -> bool:
    return len({row[0].lower() for row in rows}) <= len(rows) / 2


def _is_title(row: list[str], rest: list[list[str]]) -> bool:
    if _is_one_column(rest) and not _repeats(rest):
        return (
            len(row) > 1 or len(set(row[0]) - {letter for other in rest for letter in other[0]}) > len(set(row[0])) / 2
        )
    return set(row).isdisjoint(token for other in rest for token in other) and len(set(row)) == len(row)
