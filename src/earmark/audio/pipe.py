"""Sound on standard input, which may be a file of any format or raw samples."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from io import BufferedReader

import numpy as np

from earmark.arrays import Array
from earmark.audio import decoder

_HEADERS = b"RIFF", b"RF64", b"FORM", b"OggS", b"fLaC", b"ID3", b"\x1aE\xdf\xa3"


def blocks(
    pipe: BufferedReader, rate: int | None, channels: int
) -> AbstractContextManager[tuple[int, Iterator[Array]]]:
    """As `decoder.blocks`. With a `rate`, it holds 16-bit little-endian samples, unless a header says otherwise."""
    if rate is None or pipe.peek(4).startswith(_HEADERS):
        return decoder.blocks(pipe, "Standard input" if rate else "Standard input (raw PCM needs --rate)")
    return nullcontext((rate, _raw_blocks(pipe, channels)))


def _raw_blocks(pipe: BufferedReader, channels: int) -> Iterator[Array]:
    """Each as soon as it arrives."""
    waiting, size = b"", 2 * channels
    while arrived := pipe.read1(1 << 16):
        waiting += arrived
        whole = len(waiting) // size * size
        yield np.frombuffer(waiting[:whole], "<i2").reshape(-1, channels)
        waiting = waiting[whole:]
