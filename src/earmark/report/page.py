"""A report under construction, and how it is written out."""

import base64
import csv
import io
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2

from earmark import saving
from earmark.report.drawing import Drawing
from earmark.report.kinds import PAGE, Sheet

_FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


@dataclass
class Report:
    """`findings` are the sentences that the command prints, and the page opens with."""

    title: str
    findings: list[str]
    _blocks: list[dict[str, Any]] = field(default_factory=list, repr=False)
    _sheets: dict[str, bytes] = field(default_factory=dict, repr=False)

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, *sentences: str) -> None:
        self._blocks.append({"kind": "text", "text": " ".join(sentences)})

    def figure(self, drawing: Drawing, caption: str) -> None:
        self._blocks.append({"kind": "figure", "pictures": drawing.pictures, "text": caption})

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[object]], folded_as: str = "") -> None:
        """A column whose name starts with ">" is aligned to the right."""
        self._blocks.append({"kind": "table", "columns": columns, "rows": list(rows), "text": folded_as})

    def recording(self, wave: bytes) -> None:
        self._blocks.append({"kind": "recording", "data": base64.b64encode(wave).decode()})

    def sheet(self, name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Numbers at full precision, for a CSV file. Text that a spreadsheet would run gets an apostrophe."""
        csv.writer(text := io.StringIO()).writerows(
            [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row]
            for row in [columns, *rows]
        )
        self._sheets[name] = text.getvalue().encode("utf-8-sig", "replace")  # without the mark, Excel garbles the words

    def html(self) -> str:
        environment = jinja2.Environment(loader=jinja2.PackageLoader("earmark.report", ""), autoescape=True)
        sheets = {name: base64.b64encode(content).decode() for name, content in self._sheets.items()}
        return environment.get_template("page.html").render(
            title=self.title,
            findings=self.findings,
            blocks=self._blocks,
            sheets=sheets,
            version=metadata.version("earmark"),
        )

    def write(self, path: str | PathLike[str], inputs: Iterable[Path] = ()) -> list[Path]:
        """Write the page and, beside it, NAME-SHEET.csv for each sheet.

        Parameters
        ----------
        path
            The page's. It may replace another report, but nothing else.
        inputs
            Files that must be kept, even if an earlier report wrote them.

        Returns
        -------
        list of Path
            The page and the sheets. A sheet whose name belongs to some other file gets a number added.
        """
        saving.save(page := Path(path), self.html().encode("utf-8", "replace"), PAGE)
        written, kept = [page], [each for each in inputs if each.exists()]
        for name, content in self._sheets.items():
            kind = Sheet(content.splitlines()[0])
            endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
            places = (page.with_name(f"{page.stem}-{name}{ending}.csv") for ending in endings)
            free = (place for place in places if saving.is_replaceable(place, kind))
            written.append(next(place for place in free if not (place.exists() and any(map(place.samefile, kept)))))
            saving.save(written[-1], content, kind)
        return written
