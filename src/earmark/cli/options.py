"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

CORPUS_HELP = "A folder with a subfolder for each word, a folder of WORD_anything.wav, or a CSV of path,word[,speaker]."

Corpus = Annotated[Path, typer.Argument(metavar="CORPUS", help=CORPUS_HELP)]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `earmark train` wrote.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Recipe = Annotated[str | None, typer.Option(metavar="NAME", help="How to learn the words.", show_default="discrete")]
States = Annotated[
    str | None, typer.Option(metavar="N|auto", help="States in a word; auto follows its length.", show_default="20")
]
Symbols = Annotated[int | None, typer.Option(metavar="M", help="Symbols in the codebook.", show_default="32")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]


def number_or_word(text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() else text and text.lower()
