"""`earmark recognize`."""

import sys
from typing import Annotated

import typer

import earmark
from earmark.cli import options
from earmark.cli.terminal import announcing_compilation, print_json, print_table

COLUMNS = "Word", ">Margin", "Runner-up"


def cells(answer: "earmark.Recognition") -> list[str]:
    margin = "" if answer.margin is None else f"{answer.margin:.1f}"
    return [answer.word or "(silence)", margin, "".join(list(answer.scores)[1:2])]


def recognize(
    model: options.Model,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Recordings of one word each.")],
    json: options.Json = False,
) -> None:
    """Say which word is in each file."""
    rows, failed = [], False
    with announcing_compilation():
        for path, answer in zip(files, earmark.load(model).recognize_files(files), strict=True):
            if isinstance(answer, earmark.EarmarkError):
                print(answer, file=sys.stderr)
                failed = True
            elif json:
                print_json({"path": path, **vars(answer)})
            else:
                rows.append([path, *cells(answer)])
    if rows:
        print_table(["File", *COLUMNS], rows)
    raise typer.Exit(int(failed))
