"""Arguments that several commands share."""

import glob
import os
import re
from pathlib import Path
from typing import Annotated

import typer

from earmark import saving
from earmark.errors import EarmarkError
from earmark.report.kinds import PAGE
from earmark.text import from_system, read_text

CORPUS_HELP = (
    "A folder with a subfolder for each word, a folder of WORD_anything.wav, a CSV of path,word[,speaker], "
    "or a pattern such as words/{speaker}/{word}."
)

Corpus = Annotated[Path, typer.Argument(metavar="CORPUS", help=CORPUS_HELP)]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `earmark train` wrote.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Recipe = Annotated[
    str | None, typer.Option(metavar="NAME", help="standard, pretrained or discrete.", show_default="standard")
]
States = Annotated[
    str | None,
    typer.Option(metavar="N|auto", help="discrete: states in a word; auto follows its length.", show_default="20"),
]
Symbols = Annotated[int | None, typer.Option(metavar="M", help="discrete: symbols in the codebook.", show_default="32")]
Effort = Annotated[
    float | None,
    typer.Option(help="standard, pretrained: multiplies the distorted copies of each word.", show_default="1"),
]
Encoder = Annotated[
    str | None, typer.Option(metavar="NAME|FOLDER", help="pretrained: a Whisper model, such as openai/whisper-base.")
]
Sensitivity = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        help="Higher misses fewer words, and takes more other sounds for words.",
        show_default="the model's, at first 0.5",
    ),
]
Grammar = Annotated[
    str | None, typer.Option(metavar="TEXT|FILE", help='What may be said, such as "lights (on | off)".')
]
Device = Annotated[str | None, typer.Option(metavar="NUMBER|NAME", help="Which microphone; see listen --list-devices.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over the Dask cluster with this scheduler.")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]


def number_or_word(text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() else text and text.lower()


def size(text: str) -> int:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([km])(i?))?b?", text.lower())):
        raise typer.BadParameter("Give a size such as 40000, 40kB or 1.5MiB.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " km".index(match[2] or " "))


def numbers(text: str) -> list[int]:
    """From a list such as 12-24:2,32,48."""
    found = list[int]()
    for part in text.replace(" ", "").split(","):
        if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,4})(?::([1-9]\d*))?)?", part)):
            raise typer.BadParameter(f"{text!r} is not a list of numbers and ranges, such as 12-24:2,32,48.")
        found += range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))
    return found


def check_report(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise EarmarkError(f"{path}: a report's name must end in .html.")
    saving.check_destination(path, PAGE)


def expanded(names: list[str]) -> list[str]:
    """With wildcards filled in, as Windows leaves that to each program."""
    return [path for name in names for path in ([] if os.path.lexists(name) else sorted(glob.glob(name))) or [name]]  # noqa: PTH207


def grammar_text(given: str | None) -> str | None:
    return read_text(Path(given)) if given and os.path.isfile(given) else given and from_system(given)  # noqa: PTH113 (a long name must not raise)
