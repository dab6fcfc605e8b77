"""The one decoder of audio files and pipes: FFmpeg's libraries, through PyAV."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, groupby
from os import PathLike

import av
import numpy as np

from earmark.arrays import Array, Singles
from earmark.audio.sound import as_floats
from earmark.errors import EarmarkError

Source = str | PathLike[str] | io.BufferedReader

_log = logging.getLogger("earmark")
# Only formats that hold their own sound, and no protocols, so that a playlist cannot lead to a file or an address.
_FORMATS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,ircam,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,voc"
_OPTIONS = {"format_whitelist": f"{_FORMATS},w64,wav,wv", "protocol_whitelist": "none"}
_TAG_BYTES = 128  # of an ID3v1 tag, which some programs append to any file
_GAP_SECONDS = 0.25  # timestamps jitter by less than this
_BLOCK, _PACKET_BYTES = 1 << 17, 8192  # the first in frames; both spread Python's overhead


class _Nameless:
    """A file as FFmpeg sees it. It has no name, so the content alone decides the format."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self.seekable, self.tell = file, file.seekable, file.tell
        self.interruption: KeyboardInterrupt | None = None

    def read(self, size: int = -1) -> bytes:
        try:
            return self._file.read1(size)
        except KeyboardInterrupt as interruption:  # which cannot pass through FFmpeg
            self.interruption = interruption
            return b""

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError, ValueError:  # a damaged header may point anywhere
            return -1


@contextmanager
def blocks(source: Source, name: str | None = None) -> Iterator[tuple[int, Iterator[Singles]]]:
    """Open a recording, to read it once from start to end.

    Parameters
    ----------
    source
        A file or a pipe, by its path or already open.
    name
        What messages call it, if not its path.

    Yields
    ------
    rate
        In Hz. If the rate or the channels change along the way, the rest is converted to match the start.
    blocks
        Of shape (frames, channels). Those of a pipe come as soon as they arrive.
    """
    name = name or str(source)
    with _opened(source, name) as (container, is_file):
        frames = _frames(container, name)
        if (first := next(frames, None)) is None:
            raise EarmarkError(f"{name}: holds no sound. Record it again, or remove it.")
        yield first.rate, _gathered(_like(first, chain([first], frames)), _BLOCK if is_file else 1)


def holds_sound(path: str | PathLike[str]) -> bool:
    """Whether a file is a recording, whatever its name."""
    try:
        with _opened(path, str(path)):
            return True
    except EarmarkError:
        return False


@contextmanager
def _opened(source: Source, name: str) -> Iterator[tuple[av.container.InputContainer, bool]]:
    try:
        opened = nullcontext(source) if isinstance(source, io.BufferedReader) else open(source, "rb")  # noqa: PTH123, SIM115
    except OSError as error:
        raise EarmarkError(f"{name}: cannot be read ({error.strerror}).") from error
    with opened as file:
        if not file.peek(1):
            raise EarmarkError(f"{name}: the file is empty. Record it again, or remove it.")
        nameless = _Nameless(file)
        try:
            with av.open(nameless, "r", container_options=_OPTIONS | _wav_options(file)) as container:
                if not container.streams.audio:
                    raise EarmarkError(f"{name}: has no sound track.")
                yield container, file.seekable()
        except av.FFmpegError as error:
            cause = "is damaged, or not audio" if file.seekable() else "is not audio that can come through a pipe"
            raise EarmarkError(f"{name}: {cause} ({error.strerror}).") from error
        finally:
            if nameless.interruption:
                raise nameless.interruption


def _wav_options(file: io.BufferedReader) -> dict[str, str]:
    """A recorder that stops early leaves a wrong length in the header, so believe it only if the file's size agrees."""
    if (head := file.peek(12))[:4] + head[8:12] != b"RIFFWAVE":
        return {}
    # The header says all there is to know. Probing the samples too would take ten times as long as decoding them.
    options = {"probesize": "32", "ignore_length": "1"}
    if file.seekable():
        spare = file.seek(0, io.SEEK_END) - 8 - int.from_bytes(head[4:8], "little")
        options |= {"ignore_length": "0" if 0 <= spare <= _TAG_BYTES else "1", "max_size": str(_PACKET_BYTES)}
        file.seek(0)
    return options


def _frames(container: av.container.InputContainer, name: str) -> Iterator[av.AudioFrame]:
    """All that can be decoded, with a warning at the first place where something is missing."""
    seconds, due, has_warned, is_broken = 0.0, np.inf, False, False
    try:
        for packet in container.demux(container.streams.audio[0]):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                frames, is_broken = [], True
            is_broken |= bool(frames) and (frames[0].time or 0) > due + _GAP_SECONDS
            if is_broken and seconds and not has_warned:
                _log.warning("%s: is damaged or joined at %.1f s. What is not sound there is skipped.", name, seconds)
                has_warned = True
            for frame in frames:
                seconds += (length := frame.samples / frame.rate)
                due = np.inf if frame.time is None else frame.time + length
                yield frame
    except av.FFmpegError as error:
        if not seconds:
            raise
        raise EarmarkError(f"{name}: is damaged, or changes its format, at {seconds:.1f} s.") from error


def _like(first: av.AudioFrame, frames: Iterator[av.AudioFrame]) -> Iterator[Array]:
    """The samples, at the rate and with the channels of the `first` frame."""
    for _, run in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.rate)):
        converter = av.AudioResampler(first.format.packed, first.layout, first.rate)
        for frame in chain.from_iterable(map(converter.resample, chain(run, [None]))):
            yield frame.to_ndarray().reshape(frame.samples, -1)


def _gathered(pieces: Iterator[Array], least: int) -> Iterator[Singles]:
    waiting, length = [], 0
    for piece in pieces:
        waiting.append(piece)
        if (length := length + len(piece)) >= least:
            yield as_floats(np.concatenate(waiting))
            waiting, length = [], 0
    if waiting:
        yield as_floats(np.concatenate(waiting))
