"""The open speech corpora, read straight from their git repositories."""

import csv
import io
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import soundfile

from earmark.audio.sound import Sound
from pretraining.store import Label

SOURCES = Path(__file__).with_name("sources.csv")


@dataclass(frozen=True)
class Source:
    """One corpus. `clips` is a pattern for the paths of its recordings."""

    folder: Path
    commit: str
    clips: str
    reserved_hours: float

    def labels(self) -> list[Label]:
        """Every recording but those of Common Voice's segment of single words, which are test material elsewhere."""
        paths = self._git("ls-tree", "-r", "--name-only", self.commit).decode().splitlines()
        rows = {PurePosixPath(row["path"]).stem: row for path in paths for row in self._rows(path)}
        labels = []
        for path in filter(re.compile(self.clips).fullmatch, paths):
            clip = PurePosixPath(path)
            row = rows.get(clip.stem, {})
            is_common_voice = clip.stem.startswith("common_voice_")
            language = clip.stem.split("_")[2] if is_common_voice else "en"
            speaker = row.get("client_id", "") if is_common_voice else clip.parent.name
            if not row.get("segment"):
                labels.append(Label(path, speaker, language, row.get("sentence", "")))
        return labels

    def sound(self, label: Label) -> Sound:
        samples, rate = soundfile.read(io.BytesIO(self._read(label.path)), dtype="float32")
        return Sound.of(samples, rate, label.path)

    def _rows(self, path: str) -> list[dict[str, str]]:
        """From Common Voice's tables, or from a Kaldi `text` file."""
        if not path.endswith(("validated.tsv", "/text")):
            return []
        columns = None if path.endswith(".tsv") else ("path", "sentence")
        rows = csv.DictReader(self._read(path).decode().splitlines(), columns, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row for row in rows if row.get("path")]

    def _read(self, path: str) -> bytes:
        return self._git("cat-file", "blob", f"{self.commit}:{path}")

    def _git(self, *arguments: str) -> bytes:
        return subprocess.run(["git", "-C", self.folder, *arguments], capture_output=True, check=True).stdout


def sources(clones: Path) -> Iterator[Source]:
    """Each corpus of `sources.csv`, cloned into `clones` unless it is there already."""
    for row in csv.DictReader(SOURCES.read_text().splitlines()):
        if not (folder := clones / row["repository"]).exists():
            subprocess.run(["git", "clone", "--bare", f"https://github.com/{row['repository']}", folder], check=True)
        yield Source(folder, row["commit"], row["clips"], float(row["reserved hours"]))
