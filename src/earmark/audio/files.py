"""Reading audio files."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path

import numpy as np
import soundfile

from earmark.arrays import Singles
from earmark.audio.sound import Sound, check_extent
from earmark.errors import EarmarkError
from earmark.parallel import taking_turns

_PHONE_SUFFIXES = {".3gp", ".aac", ".amr", ".m4a", ".mkv", ".mov", ".mp4", ".weba", ".webm", ".wma"}
_SUFFIXES = _PHONE_SUFFIXES | {".aif", ".aifc", ".aiff", ".au", ".bwf", ".caf", ".flac", ".mp2", ".mp3", ".nist"}
_SUFFIXES |= {".oga", ".ogg", ".opus", ".rf64", ".snd", ".sph", ".voc", ".w64", ".wav", ".wave"}
_BLOCK = 1 << 18  # frames
_RUN_UP = 2  # seconds that a decoder gets to settle after a seek


def is_audio(name: str) -> bool:
    """Whether a file's name is that of a recording. Hidden files, such as macOS's `._1.wav`, are not."""
    return name[name.rfind(".") :].lower() in _SUFFIXES and not name.startswith(".")


def as_wav(sound: Sound) -> bytes:
    """In 16 bits. A sound beyond full scale is turned down, not clipped."""
    samples = sound.samples / max(abs(sound.samples).max(), 1)
    soundfile.write(content := io.BytesIO(), samples, int(sound.rate), format="WAV")
    return content.getvalue()


def read(path: str | PathLike[str], span: tuple[float, float] | None = None) -> Sound:
    """A whole file, or the `span` of it from one time to another, in seconds."""
    # A WAV needs no decoding, so reading one is all small calls.
    with taking_turns if os.fspath(path).lower().endswith(".wav") else nullcontext():
        return _read(path, span)


def _read(path: str | PathLike[str], span: tuple[float, float] | None) -> Sound:
    parts, length = [], 0
    with blocks(path, span[0] if span else 0) as (rate, pieces):
        wanted = round((span[1] - span[0]) * rate) if span else None
        for piece in pieces:
            parts.append(piece[: None if wanted is None else wanted - length])
            check_extent(str(path), length := length + len(parts[-1]), rate)
            if length == wanted:
                break
    if span and not length:
        raise EarmarkError(f"{path}: ends before the label at {span[0]:.2f} s.")
    samples = np.concatenate(parts) if len(parts) > 1 else parts[0] if parts else np.empty((0, 1))
    return Sound.of(samples if len(samples) > samples.shape[1] > 1 else samples[:, 0], rate, str(path))


@contextmanager
def blocks(path: str | PathLike[str], start: float = 0) -> Iterator[tuple[int, Iterator[Singles]]]:
    """A file's rate, and its samples from `start` seconds on, in blocks of (frames, channels)."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs as much as the read)
            head = file.read(8)
    except OSError as error:
        raise EarmarkError(f"{path}: cannot be read ({error.strerror}).") from error
    if not head:
        raise EarmarkError(f"{path}: the file is empty. Record it again, or remove it.")
    # Browsers save WebM and MP4 under any name they are given, so look at the content too.
    is_phones = (
        head[4:] == b"ftyp" or head[:4] == b"\x1aE\xdf\xa3" or os.fspath(path).lower().endswith(tuple(_PHONE_SUFFIXES))
    )
    with (_through_pyav if is_phones else _through_libsndfile)(os.fspath(path), start) as opened:
        yield opened


@contextmanager
def _through_libsndfile(path: str, start: float) -> Iterator[tuple[int, Iterator[Singles]]]:
    def pieces() -> Iterator[Singles]:
        left = recording.frames - (
            recording.seek(min(round(start * recording.samplerate), recording.frames)) if start else 0
        )
        while left > 0 and len(piece := recording.read(min(left, _BLOCK), "float32", always_2d=True)):
            left -= len(piece)
            yield piece

    if path.lower().endswith(".raw"):
        raise EarmarkError(f"{path}: is raw data, not audio with a header that gives its rate.")
    try:
        with soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path) as recording:
            yield recording.samplerate, pieces()
    except soundfile.LibsndfileError as error:
        raise EarmarkError(f"{path}: is damaged, or not audio ({error.error_string.rstrip('.')}).") from error


@contextmanager
def _through_pyav(path: str, start: float) -> Iterator[tuple[int, Iterator[Singles]]]:
    try:
        import av
    except ImportError:
        raise EarmarkError(f"{path}: this format needs the 'phone' extra, which adds PyAV (pip install av).") from None

    def pieces() -> Iterator[Singles]:
        to_floats, skip = (
            av.AudioResampler("fltp", sound_track.layout, sound_track.rate),
            round(start * sound_track.rate),
        )
        frames = container.decode(sound_track)
        if start > _RUN_UP and (first := next(frames, None)):
            container.seek(round(((origin := first.time or 0) + start - _RUN_UP) * av.time_base))
            if landed := next(frames := container.decode(sound_track), None):
                skip -= round(((landed.time or 0) - origin) * sound_track.rate) + landed.samples
        for frame in frames:
            for block in to_floats.resample(frame):
                if skip < block.samples:
                    yield np.asarray(block.to_ndarray().T[max(skip, 0) :], np.float32)
                skip = max(skip - block.samples, 0)

    try:
        # No protocols: a playlist in disguise must not make FFmpeg open other files or the network.
        with Path(path).open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            if not container.streams.audio:
                raise EarmarkError(f"{path}: has no sound track.")
            sound_track = container.streams.audio[0]
            yield sound_track.rate, pieces()
    except av.FFmpegError as error:
        raise EarmarkError(f"{path}: is damaged, or not audio ({error.strerror}).") from error
