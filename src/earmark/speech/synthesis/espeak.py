"""Running eSpeak NG."""

import io
import re
import subprocess
from functools import cache
from typing import NamedTuple

import soundfile

from earmark.audio.sound import Sound
from earmark.errors import EarmarkError

# Two square brackets would start phoneme codes, and a control character a command.
_MARKUP = re.compile(r"[\[\]\x00-\x1f]")
_MISSING = (
    "Typed words need the program eSpeak NG, and espeak-ng is not on the PATH. Install it with "
    "`sudo apt install espeak-ng` on Debian, Ubuntu or Raspberry Pi OS, `brew install espeak-ng` on macOS, "
    "or the installer at https://github.com/espeak-ng/espeak-ng/releases on Windows."
)


class Accent(NamedTuple):
    """One of eSpeak NG's languages. `serves` has its `code`, and the wider languages that it also counts as."""

    code: str
    name: str
    serves: tuple[str, ...]


class Voice(NamedTuple):
    """`speed` is in words a minute, and `pitch` is from 0 to 99. The `ending` is punctuation, for the intonation."""

    accent: str
    variant: str
    speed: int
    pitch: int
    ending: str = ""

    def options(self) -> tuple[str, ...]:
        return "-v", f"{self.accent}+{self.variant}", "-s", str(self.speed), "-p", str(self.pitch)


@cache
def installed_accents() -> list[Accent]:
    accents = []
    for line in _run("", "--voices").stdout.decode().splitlines()[1:]:
        _, code, _, name, *_ = line.split()
        wider = re.findall(r"\((\S+) \d+\)", line)
        accents.append(Accent(code.lower(), name.replace("_", " "), (code.lower(), *wider)))
    return accents


def speak(text: str, voice: Voice) -> Sound:
    wave = _run(text + voice.ending, *voice.options(), "--stdout").stdout
    return Sound.of(*soundfile.read(io.BytesIO(wave), dtype="float32"))


def play(text: str, voice: Voice) -> None:
    if b"error: " in _run(text + voice.ending, *voice.options()).stderr:  # its exit status is 0 all the same
        raise EarmarkError("eSpeak NG cannot play sound on this computer. Save it instead, with -o FILE.wav.")


def pronunciation(text: str, accent: str) -> str:
    """In the International Phonetic Alphabet, for people to read. Some tones look alike in it."""
    return " ".join(_run(text, "-v", accent, "-q", "--ipa").stdout.decode(errors="replace").split())


def phonemes(text: str, accent: str) -> bytes:
    """Without stress and pauses, so they are equal for texts that sound the same, and empty for silence."""
    return re.sub(rb"_[:!|]*|[',\s]", b"", _run(text, "-v", accent, "-q", "-x").stdout)


def _run(text: str, *options: str) -> subprocess.CompletedProcess[bytes]:
    """The text goes to standard input, as UTF-8, so it is never an option."""
    command, plain = ["espeak-ng", "-b", "1", "--stdin", *options], _MARKUP.sub(" ", text) + "\n"
    try:
        done = subprocess.run(command, input=plain.encode(), capture_output=True, check=False)
    except FileNotFoundError as error:
        raise EarmarkError(_MISSING) from error
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip() or f"exit status {done.returncode}"
        raise EarmarkError(f"eSpeak NG failed on {text!r} ({cause}).")
    return done
