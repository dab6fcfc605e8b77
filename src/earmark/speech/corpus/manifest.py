"""Corpora that are CSV files of `path,word[,speaker]`, or of `path,text[,speaker]` for transcripts."""

import csv
import io
import os
import re
import unicodedata
from pathlib import Path

from earmark.audio.files import is_audio
from earmark.errors import EarmarkError
from earmark.speech.corpus.takes import NOISE, OTHER, Take
from earmark.text import read_text, to_system

_COLUMNS = ["path", "word", "speaker"]
_PUNCTUATION = re.compile(r"[,;!?，。、！？]|\.(?!\S)")
Rows = list[tuple[int, list[str]]]  # each with its line number


def read_manifest(manifest: Path) -> list[Take]:
    header, rows = _table(manifest, read_text(manifest))
    takes, problems = [], []
    for line, cells in rows:
        named = dict(zip(header, cells, strict=False))
        path, word, speaker = (named.get(column, "") for column in _COLUMNS)
        if is_transcript := "word" not in header:
            word = _PUNCTUATION.sub(" ", named.get("text", "")).strip()
        if [cell.lower() for cell in cells] == header or (cells[0].startswith("#") and not is_audio(Path(path).name)):
            continue  # the header again, where two files were joined, or a comment
        if any(cells[len(header) :]):
            problems.append(
                f"{manifest}, line {line}: has too many cells. Put quotes round one that holds a separator."
            )
        elif not path or not word or "\0" in path:
            problems.append(f"{manifest}, line {line}: has no {'word' if path and not word else 'usable path'}.")
        else:
            takes.append(
                Take(
                    _located(manifest.parent, path),
                    word,
                    speaker or None,
                    is_transcript=is_transcript and word not in (NOISE, OTHER),
                )
            )
    if problems:
        raise EarmarkError("\n".join(problems))
    return takes


def _table(manifest: Path, text: str) -> tuple[list[str], Rows]:
    """The column names and the rows under them. The separator is the one that reveals a header."""
    readings = [_rows(manifest, text, separator) for separator in ",;\t|"]
    for rows in readings:
        for number, (line, cells) in enumerate(rows):
            header = [cell.lower() for cell in cells]
            if "path" in header and ("word" in header or "text" in header):
                if twice := [name for name in _COLUMNS if header.count(name) > 1]:
                    raise EarmarkError(f"{manifest}, line {line}: has two columns named '{twice[0]}'.")
                return header, rows[number + 1 :]
    for rows in readings:
        if rows and 2 <= len(rows[0][1]) <= 3 and is_audio(Path(rows[0][1][0]).name):
            return _COLUMNS[: len(rows[0][1])], rows
    raise EarmarkError(f"{manifest}: has no header row with the columns path, word (or text) and, if known, speaker.")


def _rows(manifest: Path, text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise EarmarkError(f"{manifest}, line {reader.line_num}: is not CSV ({error}).") from error
    return [(line, cells) for line, cells in rows if any(cells)]


def _located(folder: Path, written: str) -> Path:
    """The file meant by a path that may have been written on another system."""
    if os.path.exists(exact := folder / to_system(written)):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return exact
    portable = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111 (Path's raises on an unknown user)
    spellings = [unicodedata.normalize(form, portable) for form in ("NFC", "NFD")]
    paths = (folder / name for spelling in spellings for name in (to_system(spelling), spelling))
    return next(filter(os.path.exists, paths), exact)
