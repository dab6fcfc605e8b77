"""Corpora that are long recordings, each with Audacity labels or a Praat TextGrid of the same name."""

import re
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.speech.corpus.takes import Take
from earmark.speech.corpus.textgrid import Label, read_textgrid
from earmark.text import read_text

_MARGIN = 0.15  # seconds of the room to keep on each side, where there is that much
_POINTED, _ANY = (rf"(\d+(?:[{marks}]\d*)?(?:[eE][-+]?\d+)?)" for marks in (".", ".,"))
_FORMS = re.compile(rf"{_ANY}[\s;]+{_ANY}(?:[\s;]+(.*))?"), re.compile(rf"{_POINTED},\s*{_POINTED}(?:,([^,]*))?")


def labels_beside(recording: Path) -> Path | None:
    """A text file that does not look like labels is a note, not labels."""
    for suffix in ".TextGrid", ".textgrid", ".txt", ".TXT":
        if (path := recording.with_suffix(suffix)).is_file() and (suffix.lower() != ".txt" or _has_times(path)):
            return path
    return None


def read_labelled(recording: Path, path: Path) -> list[Take]:
    labels = sorted(
        label for label in (_audacity if path.suffix.lower() == ".txt" else read_textgrid)(path) if label[2].strip()
    )
    if not labels:
        raise EarmarkError(f"{path}: has no labels with text.")
    if not all(0 <= start < stop < 1e9 for start, stop, _ in labels):
        raise EarmarkError(f"{path}: has a label whose times are wrong.")
    stops, starts = [0.0] + [stop for _, stop, _ in labels], [start for start, _, _ in labels[1:]] + [float("inf")]
    return [
        Take(recording, word, span=(min(start, max(start - _MARGIN, before)), max(stop, min(stop + _MARGIN, after))))
        for (start, stop, word), before, after in zip(labels, stops, starts, strict=False)
    ]


def _as_label(line: str) -> Label | None:
    """Audacity writes tabs. A spreadsheet may add quotes, commas or semicolons."""
    plain = line.replace('"', "").strip().rstrip(",;")
    if not (match := _FORMS[0].fullmatch(plain) or _FORMS[1].fullmatch(plain)):
        return None
    return float(match[1].replace(",", ".")), float(match[2].replace(",", ".")), match[3] or ""


def _has_times(path: Path) -> bool:
    with path.open("rb") as file:  # digits are the same in every encoding, once UTF-16's zeros are gone
        return any(map(_as_label, file.read(4096).replace(b"\0", b"").decode("ascii", "ignore").splitlines()))


def _audacity(path: Path) -> list[Label]:
    labels = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if label := _as_label(line):
            if label[1] <= label[0] and label[2]:
                raise EarmarkError(f"{path}, line {number}: the label has no length. Drag it across the word.")
            labels.append(label)
        elif line.strip(' \t;,"') and not line.startswith(("\\", "# ")):  # \ starts a label's frequency range
            is_title = not labels and not re.search(r"\d[.,．]\d+[\t;,]", line)
            if not is_title:
                raise EarmarkError(f"{path}, line {number}: is not a label of start, end and word.")
    return labels
