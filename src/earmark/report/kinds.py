"""How the files of an earlier report are recognised, so that nothing else is replaced."""

from dataclasses import dataclass
from pathlib import Path


class _Page:
    name = "earmark report"

    def describes(self, path: Path) -> bool:
        with path.open("rb") as file:
            return file.readline(100) == b"<!doctype html>\n" and any(
                line.startswith(b"<footer>Made by earmark ") for line in file
            )


@dataclass(frozen=True)
class Sheet:
    """One with the same columns."""

    header: bytes
    name = "earmark sheet"

    def describes(self, path: Path) -> bool:
        with path.open("rb") as file:
            return file.readline(len(self.header) + 2).rstrip() == self.header


PAGE = _Page()
