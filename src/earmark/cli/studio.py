"""`earmark studio`."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

import earmark
from earmark.cli.terminal import computing


def studio(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The corpus to work on. It is made if need be.")],
    port: Annotated[int, typer.Option(min=0, max=65535, show_default="any that is free")] = 0,
    heard: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where `listen --keep` saves, for review.", show_default="FOLDER/_heard"),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Type, record and try your words in the browser."""
    try:
        import websockets  # noqa: F401 (uvicorn would only miss it at the first recording)

        from earmark.serve.studio.server import serve
    except ImportError:
        raise earmark.EarmarkError(
            "The studio needs the 'studio' extra (pip install fastapi uvicorn websockets)."
        ) from None
    with computing(), contextlib.suppress(KeyboardInterrupt):
        serve(folder, heard or folder / "_heard", port, browser, _announce)


def _announce(address: str) -> None:
    print(f"The studio is at {address}\nCtrl-C stops it.", flush=True)
