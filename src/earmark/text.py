"""Reading text that people typed or a spreadsheet saved."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from earmark.errors import EarmarkError

MOST_BYTES = 200_000_000


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32. Older encodings cannot be told apart, and a guess would garble words silently."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise EarmarkError(f"{path}: is larger than {MOST_BYTES // 10**6} MB.")
        content = path.read_bytes()
        return content.decode(json.detect_encoding(content))
    except OSError as error:
        raise EarmarkError(f"{path}: cannot be read ({error.strerror}).") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise EarmarkError(f"{path}, line {line}: is not UTF-8 text. Save the file as UTF-8.") from error


def from_system(name: str) -> str:
    """A file's name, or an argument, as text. Whatever the locale says, most are UTF-8."""
    try:
        return os.fsencode(name).decode()
    except UnicodeError:
        return name


def to_system(text: str) -> str:
    """The inverse of `from_system`, for text that the locale may have no letters for."""
    return os.fsdecode(text.encode("utf-8", "surrogatepass"))


def some_of(names: Sequence[str], most: int = 6) -> str:
    """A list for a message, cut short if it is long."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
