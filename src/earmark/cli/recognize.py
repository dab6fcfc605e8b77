"""`earmark recognize`."""

from typing import Annotated

import typer

import earmark
from earmark.cli import options
from earmark.cli.terminal import computing, print_answers

COLUMNS = "Word", ">Confidence", ">Margin", "Runner-up"


def cells(answer: earmark.Recognition) -> list[str]:
    if answer.best is None:
        return ["(silence)", "", "", ""]
    word, margin = (
        answer.word or f"(none; nearest {answer.best})",
        "" if answer.margin is None else f"{answer.margin:.1f}",
    )
    return [word, f"{min(answer.confidence or 0, 0.999):.1%}", margin, "".join(list(answer.scores)[1:2])]


def recognize(
    model: options.Model,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", callback=options.expanded, help="Recordings of one word each.")
    ],
    sensitivity: options.Sensitivity = None,
    encoder: options.Encoder = None,
    json: options.Json = False,
) -> None:
    """Say which word is in each file."""
    with computing():
        answers = earmark.load(model, encoder).with_sensitivity(sensitivity).recognize_files(files)
        print_answers(files, answers, json, COLUMNS, cells)
