"""Sound in blocks, from a microphone."""

import itertools
import logging
import queue
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Array
from earmark.errors import EarmarkError

_log = logging.getLogger("earmark")
_BLOCK_SECONDS, _BACKLOG_SECONDS, _PATIENCE_SECONDS = 0.02, 30, 3
_DENIED = "It is muted, or not allowed: on macOS, allow your terminal in Privacy & Security, under Microphone."
_RETRY_SECONDS = 2
_INSTEAD = "You can pipe 16-bit PCM to standard input instead: earmark listen MODEL - --rate 16000"


def _sounddevice() -> Any:
    try:
        import sounddevice
    except ImportError:
        raise EarmarkError(
            f"The microphone needs the 'microphone' extra (pip install sounddevice). {_INSTEAD}"
        ) from None
    except OSError as error:
        raise EarmarkError(f"{error}. On Debian or Ubuntu, install libportaudio2. {_INSTEAD}") from error
    except Exception as error:  # its own PortAudioError, which cannot be named when the import fails
        raise EarmarkError(f"The sound system cannot be started ({error}). {_INSTEAD}") from error
    return sounddevice


class Microphone(NamedTuple):
    number: int
    name: str
    system: str  # PortAudio's host API
    rate: int


def microphones() -> list[Microphone]:
    library = _sounddevice()
    try:
        devices, systems = library.query_devices(), library.query_hostapis()
    except library.PortAudioError as error:
        raise EarmarkError(f"The microphones cannot be listed ({error}). {_INSTEAD}") from error
    found = [
        Microphone(each["index"], each["name"], systems[each["hostapi"]]["name"], int(each["default_samplerate"]))
        for each in devices
        if each["max_input_channels"]
    ]
    if not found:
        raise EarmarkError(f"No microphone was found. {_INSTEAD}")
    return found


def _described(library: Any, device: int | str | None) -> Any:
    """Windows lists a device once for each host API, so a name is tried within each in turn."""
    systems = dict.fromkeys(each.system for each in microphones())
    for query in [device, *(f"{device} {system}" for system in systems)] if isinstance(device, str) else []:
        with suppress(ValueError):
            return library.query_devices(query, "input")
    return library.query_devices(device, "input")


@contextmanager
def blocks(device: int | str | None = None) -> Iterator[tuple[int, Iterator[Array]]]:
    """The device's own rate, and its blocks. `device` is a number, or part of a name."""
    library, arrivals = _sounddevice(), queue.Queue[tuple[Array, int, bool]](int(_BACKLOG_SECONDS / _BLOCK_SECONDS))
    skipped = 0

    def arrive(block: Array, frames: int, _: object, status: Any) -> None:
        nonlocal skipped
        try:
            arrivals.put_nowait((block.copy(), skipped, status.input_overflow))
            skipped = 0
        except queue.Full:
            skipped += frames

    def arrived() -> Iterator[Array]:
        has_sounded = False
        for count in itertools.count():
            try:
                block, lost, overflowed = arrivals.get(timeout=_PATIENCE_SECONDS)
            except queue.Empty:
                raise EarmarkError(f"{info['name']}: has stopped sending sound. Was it unplugged?") from None
            if lost or overflowed:
                _log.warning("Some sound was dropped, because the computer did not keep up.")
                yield np.zeros((lost, block.shape[1]), block.dtype)  # keeps later times right
            has_sounded = has_sounded or bool(block.any())
            if not has_sounded and count == round(_PATIENCE_SECONDS / _BLOCK_SECONDS):
                _log.warning("%s: gives only zeros. %s", info["name"], _DENIED)
            yield block

    try:
        info = _described(library, device)
        rate, channels = int(info["default_samplerate"]), min(info["max_input_channels"], 2)
        stream = library.InputStream(
            rate, int(rate * _BLOCK_SECONDS), info["index"], channels, "float32", callback=arrive
        )
        stream.start()
    except EarmarkError:
        raise
    except (ValueError, library.PortAudioError) as error:
        cause = " ".join(str(error).split())
        raise EarmarkError(f"The microphone cannot be opened ({cause}). See earmark listen --list-devices.") from error
    try:
        yield rate, arrived()
    finally:
        stream.close(ignore_errors=True)


def endless(device: int | str | None, on_ready: Callable[[], object]) -> Iterator[tuple[int, Array]]:
    """Blocks with their rates. Once it has worked, a microphone that goes away is waited for."""
    has_worked = is_lost = False
    while True:
        try:
            with blocks(device) as (rate, arriving):
                for count, block in enumerate(arriving):
                    if not count:
                        has_worked, is_lost = True, False
                        on_ready()
                    yield rate, block
        except EarmarkError as error:
            if not has_worked:
                raise
            if not is_lost:
                _log.warning("%s Waiting for it to come back.", error)
            is_lost = True
        time.sleep(_RETRY_SECONDS)
        library = _sounddevice()
        for step in library._terminate, library._initialize:  # PortAudio lists its devices only as it starts
            with suppress(library.PortAudioError):
                step()
