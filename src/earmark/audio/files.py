"""Reading recordings into memory."""

from collections import deque
from collections.abc import Iterator, Sequence
from os import PathLike

import numpy as np

from earmark.arrays import Singles
from earmark.audio.decoder import Source, blocks
from earmark.audio.sound import Sound, check_extent
from earmark.errors import EarmarkError

Span = tuple[float, float]  # a start and an end, in seconds
_SUFFIXES = {".3gp", ".aac", ".aif", ".aifc", ".aiff", ".amr", ".au", ".bwf", ".caf", ".flac", ".m4a", ".mkv", ".mov"}
_SUFFIXES |= {".mp2", ".mp3", ".mp4", ".nist", ".oga", ".ogg", ".opus", ".rf64", ".snd", ".sph", ".voc", ".w64", ".wav"}
_SUFFIXES |= {".wave", ".weba", ".webm", ".wma"}


def has_audio_suffix(name: str) -> bool:
    """Whether a file claims to be a recording, so that it is an error if it cannot be read as one."""
    return name[name.rfind(".") :].lower() in _SUFFIXES


def read(source: Source, name: str | None = None) -> Sound:
    """A whole recording. Messages call it `name`, or else by its path."""
    parts, length, name = [], 0, name or str(source)
    with blocks(source, name) as (rate, pieces):
        for piece in pieces:
            check_extent(name, length := length + len(piece), rate)
            parts.append(piece)
    return Sound.of(np.concatenate(parts), rate, name)


def read_spans(path: str | PathLike[str], spans: Sequence[Span]) -> Iterator[Sound]:
    """Parts of a recording of any length, in order of their starts.

    They are cut from one pass over the file, because most compressed formats can seek neither exactly nor quickly.
    """
    kept, first, stop = deque[Singles](), 0, 0  # the blocks in hand, and the frames at which they start and stop
    with blocks(path) as (rate, pieces):
        for start_seconds, end_seconds in spans:
            start, end = round(start_seconds * rate), round(end_seconds * rate)
            check_extent(str(path), end - start, rate)
            while True:
                while kept and first + len(kept[0]) <= start:
                    first += len(kept.popleft())
                if stop >= end or (piece := next(pieces, None)) is None:
                    break
                kept.append(piece)
                stop += len(piece)
            if not kept:
                raise EarmarkError(f"{path}: ends before the label at {start_seconds:.2f} s.")
            yield Sound.of(np.concatenate(kept)[start - first : end - first].copy(), rate, str(path))
