"""Corpora that are CSV files of `path,word` or, for transcripts, `path,text`, with any `speaker`, `start` and `end`."""

import csv
import io
import os
import re
import unicodedata
from pathlib import Path

from earmark.audio.files import Span, has_audio_suffix
from earmark.errors import EarmarkError
from earmark.speech.corpus.takes import NOISE, OTHER, Take
from earmark.text import read_text, to_system

_COLUMNS = ["path", "word", "speaker"]
_TIME = re.compile(
    r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,9}(?:[.,]\d*)?(?:[eE][-+]?\d{1,2})?)(?: ?s)?"
)  # hours, minutes, seconds
Rows = list[tuple[int, list[str]]]  # each with the line on which it starts


def read_manifest(manifest: Path) -> list[Take]:
    header, rows = _table(manifest, read_text(manifest))
    takes, problems = list[Take](), []
    for line, cells in rows:
        try:
            takes += filter(None, [_take(manifest, header, cells)])
        except ValueError as error:
            problems.append(f"{manifest}, line {line}: {error}")
    if problems:
        raise EarmarkError("\n".join(problems))
    return takes


def _take(manifest: Path, header: list[str], cells: list[str]) -> Take | None:
    """None for a comment, or for the header again where two files were joined."""
    named, later_lines = (
        dict(zip(header, cells, strict=False)),
        [own for cell in cells for own in cell.splitlines()[1:]],
    )
    path, word = named.get("path", ""), named.get("word" if "word" in header else "text", "")
    if any(_names_a_file(manifest, part.strip(' "')) for own in later_lines for part in re.split("[,;\t|]", own)):
        raise ValueError("has a quote that is not closed, and that takes in the rows after it.")
    if [cell.lower() for cell in cells] == header or (cells[0].startswith("#") and not _names_a_file(manifest, path)):
        return None
    if any(cells[len(header) :]):
        raise ValueError("has too many cells. Put quotes round one that holds a separator.")
    if not path or not word or "\0" in path:
        raise ValueError(f"has no {'word' if path and not word else 'usable path'}.")
    is_transcript = "word" not in header and word not in (NOISE, OTHER)
    span = _span(named.get("start", ""), named.get("end", ""))
    return Take(_located(manifest.parent, path), word, named.get("speaker") or None, span, is_transcript)


def _span(start: str, end: str) -> Span | None:
    def seconds(text: str) -> float:
        if not (match := _TIME.fullmatch(text)):
            raise ValueError(f"needs a start and an end in seconds, such as 1.25, and has {text!r}.")
        return 3600 * int(match[1] or 0) + 60 * int(match[2] or 0) + float(match[3].replace(",", "."))

    if not start and not end:
        return None
    if seconds(end) <= seconds(start):
        raise ValueError("its end is not after its start.")
    return seconds(start), seconds(end)


def _names_a_file(manifest: Path, written: str) -> bool:
    return has_audio_suffix(written) or os.path.isfile(manifest.parent / written)  # noqa: PTH113 (as in `_located`)


def _table(manifest: Path, text: str) -> tuple[list[str], Rows]:
    """The column names and the rows under them. The separator is the one that reveals a header."""
    readings = [_rows(manifest, text, separator) for separator in ",;\t|"]
    for rows in readings:
        for number, (line, cells) in enumerate(rows):
            header = [cell.lower() for cell in cells]
            if "path" in header and ("word" in header or "text" in header):
                if twice := [name for name in (*_COLUMNS, "text", "start", "end") if header.count(name) > 1]:
                    raise EarmarkError(f"{manifest}, line {line}: has two columns named '{twice[0]}'.")
                return header, rows[number + 1 :]
    for rows in readings:
        if rows and 2 <= len(rows[0][1]) <= 3 and _names_a_file(manifest, rows[0][1][0]):
            return _COLUMNS[: len(rows[0][1])], rows
    raise EarmarkError(f"{manifest}: has no header row with the columns path, word (or text) and, if known, speaker.")


def _rows(manifest: Path, text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append((line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise EarmarkError(
            f"{manifest}, line {line}: is not CSV, or has a quote that is not closed ({error})."
        ) from error
    return [(line, cells) for line, cells in rows if any(cells)]


def _located(folder: Path, written: str) -> Path:
    """The file meant by a path that may have been written on another system."""
    if os.path.exists(exact := folder / to_system(written)):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return exact
    portable = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111 (Path's raises on an unknown user)
    spellings = [unicodedata.normalize(form, portable) for form in ("NFC", "NFD")]
    paths = (folder / name for spelling in spellings for name in (to_system(spelling), spelling))
    return next(filter(os.path.exists, paths), exact)
