"""`earmark export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import earmark
from earmark.cli import options
from earmark.cli.terminal import computing, counted


def export(
    model: options.Model,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.onnx", help="The file to write.", show_default="MODEL, as .onnx"),
    ] = None,
    web: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write a web page that listens, and its JavaScript module.")
    ] = None,
    sensitivity: options.Sensitivity = None,
    grammar: Annotated[str | None, typer.Option(hidden=True)] = None,
    wake: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Write the listener as one ONNX file, for a browser, a phone or any language."""
    from earmark.export import save_onnx, save_page

    if grammar is not None or wake is not None:
        raise earmark.EarmarkError(
            f"{'A wake word' if grammar is None else 'A grammar'} cannot be exported, as the graph reports one word at "
            "a time and has no sentences. Export the model without it, and check the words' order in your program."
        )
    loaded = earmark.load(model).with_sensitivity(sensitivity)
    words = counted(len(loaded.words), "word")
    with computing():
        if output or not web:
            save_onnx(loaded, output := output or model.with_suffix(".onnx"))
            print(f"{output}: listens for {words}, {output.stat().st_size:,} bytes")
        if web:
            for kept in save_page(loaded, web):
                print(f"{kept}: is left as it was. Delete it to get earmark's own.", file=sys.stderr)
            print(f"{web}: a page that listens for {words}.")
            print("In that folder, run `python -m http.server --bind 127.0.0.1`, and open http://localhost:8000.")
