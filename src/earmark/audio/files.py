"""Reading audio files."""

import os
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from earmark.audio.sound import Sound, check_extent
from earmark.errors import EarmarkError

_PHONE_SUFFIXES = {".3gp", ".aac", ".amr", ".m4a", ".mkv", ".mov", ".mp4", ".weba", ".webm", ".wma"}
_SUFFIXES = _PHONE_SUFFIXES | {
    ".aif",
    ".aifc",
    ".aiff",
    ".au",
    ".bwf",
    ".caf",
    ".flac",
    ".mp2",
    ".mp3",
    ".nist",
    ".oga",
}
_SUFFIXES |= {".ogg", ".opus", ".rf64", ".snd", ".sph", ".voc", ".w64", ".wav", ".wave"}


def is_audio(path: Path) -> bool:
    """Whether a name is that of a recording. Hidden files, such as macOS's `._1.wav`, are not."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def read(path: str | PathLike[str]) -> Sound:
    try:
        with Path(path).open("rb") as file:
            if not (head := file.peek(8)[:8]):
                raise EarmarkError(f"{path}: the file is empty. Record it again, or remove it.")
            # Browsers save WebM and MP4 under any name they are given, so look at the content too.
            if head[4:] == b"ftyp" or head[:4] == b"\x1aE\xdf\xa3" or Path(path).suffix.lower() in _PHONE_SUFFIXES:
                return _read_phone_format(file, str(path))
        with soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path) as recording:
            check_extent(str(path), recording.frames, recording.samplerate)
            return Sound.of(recording.read(recording.frames, "float32"), recording.samplerate, str(path))
    except OSError as error:
        raise EarmarkError(f"{path}: cannot be read ({error.strerror}).") from error
    except (soundfile.LibsndfileError, TypeError) as error:  # a TypeError asks for the format of a .raw file
        cause = getattr(error, "error_string", "it has no header").rstrip(".")
        raise EarmarkError(f"{path}: is damaged, or not audio ({cause}).") from error


def _read_phone_format(file: BinaryIO, name: str) -> Sound:
    try:
        import av
    except ImportError:
        raise EarmarkError(f"{name}: this format needs the 'phone' extra, which adds PyAV (pip install av).") from None
    try:
        # No protocols: a playlist in disguise must not make FFmpeg open other files or the network.
        with av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            if not container.streams.audio:
                raise EarmarkError(f"{name}: has no sound track.")
            to_floats, blocks, length, rate = av.AudioResampler("fltp"), [], 0, container.streams.audio[0].rate
            for frame in container.decode(audio=0):
                for block in to_floats.resample(frame):
                    blocks.append(block.to_ndarray())
                    check_extent(name, length := length + block.samples, rate := block.rate)
    except (av.FFmpegError, OSError) as error:
        raise EarmarkError(f"{name}: is damaged, or not audio ({error.strerror}).") from error
    return Sound.of(np.concatenate(blocks, axis=1).T if blocks else [], rate, name)
