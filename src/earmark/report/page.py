"""A report under construction, and how it is written out."""

import base64
import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2

from earmark.archive import replace_file
from earmark.report.drawing import Drawing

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
        self._blocks.append({"kind": "figure", "svg": drawing.svg, "text": caption})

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

    def write(self, path: str | PathLike[str]) -> list[Path]:
        """Write the page and, beside it, NAME-SHEET.csv for each sheet. Return all of their paths."""
        path = Path(path)
        contents = {path.with_name(f"{path.stem}-{name}.csv"): content for name, content in self._sheets.items()}
        contents = {path: self.html().encode("utf-8", "replace")} | contents
        for target, content in contents.items():
            replace_file(target, content)
        return list(contents)
