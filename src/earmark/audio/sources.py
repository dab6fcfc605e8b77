"""Sound in blocks, from a microphone or a pipe."""

import logging
import queue
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from typing import Any

import numpy as np

from earmark.arrays import Array
from earmark.errors import EarmarkError

_log = logging.getLogger("earmark")
_BLOCK_SECONDS, _BACKLOG_SECONDS, _PATIENCE_SECONDS = 0.02, 30, 3
_INSTEAD = "You can pipe 16-bit PCM to standard input instead: earmark listen MODEL - --rate 16000"


def raw_blocks(pipe: BufferedIOBase, channels: int) -> Iterator[Array]:
    """16-bit little-endian samples, each block as soon as it arrives."""
    waiting, size = b"", 2 * channels
    while arrived := pipe.read1(1 << 16):
        waiting += arrived
        whole = len(waiting) // size * size
        yield np.frombuffer(waiting[:whole], "<i2").reshape(-1, channels)
        waiting = waiting[whole:]


def _sounddevice() -> Any:
    try:
        import sounddevice
    except ImportError:
        raise EarmarkError(
            f"The microphone needs the 'microphone' extra (pip install sounddevice). {_INSTEAD}"
        ) from None
    except OSError as error:
        raise EarmarkError(f"{error}. On Debian or Ubuntu, install libportaudio2. {_INSTEAD}") from error
    return sounddevice


def microphones() -> list[tuple[int, str, int]]:
    """Each input device's number, name and sample rate."""
    devices = [device for device in _sounddevice().query_devices() if device["max_input_channels"]]
    if not devices:
        raise EarmarkError(f"No microphone was found. {_INSTEAD}")
    return [(device["index"], device["name"], int(device["default_samplerate"])) for device in devices]


@contextmanager
def microphone(device: int | str | None = None) -> Iterator[tuple[int, Iterator[Array]]]:
    """The device's own rate, and its blocks. `device` is a number, or part of a name."""
    library, arrivals = _sounddevice(), queue.Queue[tuple[Array, int, bool]](int(_BACKLOG_SECONDS / _BLOCK_SECONDS))
    skipped = 0

    def arrive(block: Array, frames: int, time: object, status: Any) -> None:
        nonlocal skipped
        try:
            arrivals.put_nowait((block.copy(), skipped, status.input_overflow))
            skipped = 0
        except queue.Full:
            skipped += frames

    def blocks() -> Iterator[Array]:
        while True:
            try:
                block, lost, overflowed = arrivals.get(timeout=_PATIENCE_SECONDS)
            except queue.Empty:
                raise EarmarkError(f"{info['name']}: has stopped sending sound. Was it unplugged?") from None
            if lost or overflowed:
                _log.warning("Some sound was dropped, because the computer did not keep up.")
                yield np.zeros((lost, block.shape[1]), block.dtype)  # keeps later times right
            yield block

    microphones()
    try:
        info = library.query_devices(device, "input")
        rate, channels = int(info["default_samplerate"]), min(info["max_input_channels"], 2)
        stream = library.InputStream(
            rate, int(rate * _BLOCK_SECONDS), info["index"], channels, "float32", callback=arrive
        )
        stream.start()
    except (ValueError, library.PortAudioError) as error:
        cause = " ".join(str(error).split())
        raise EarmarkError(f"The microphone cannot be opened ({cause}). See earmark listen --list-devices.") from error
    try:
        yield rate, blocks()
    finally:
        stream.close(ignore_errors=True)
