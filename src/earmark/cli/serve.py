"""`earmark serve`."""

import contextlib
import sys
from typing import Annotated

import typer

import earmark
from earmark.cli import options
from earmark.cli.terminal import computing, stopping_on_sigterm


def serve(
    model: options.Model,
    wyoming: Annotated[bool, typer.Option("--wyoming", help="Speak the Wyoming protocol, for Home Assistant.")] = False,
    host: Annotated[str, typer.Option(help="The address to listen on. The protocol has no password.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 10400,
    language: Annotated[
        list[str] | None, typer.Option(help="A language to announce; repeatable.", show_default="en")
    ] = None,
    grammar: options.Grammar = None,
    sensitivity: options.Sensitivity = None,
    encoder: options.Encoder = None,
) -> None:
    """Offer a model as a wake-word and speech-to-text service."""
    import asyncio

    if not wyoming:
        raise typer.BadParameter("Name the protocol: --wyoming.")
    try:
        from earmark.serve.wyoming import Service
        from earmark.serve.wyoming import serve as run
    except ImportError:
        raise earmark.EarmarkError("Serving needs the 'wyoming' extra (pip install wyoming).") from None
    recognizer = earmark.load(model, encoder).with_sensitivity(sensitivity)
    service = Service(recognizer, recognizer.transcriber(options.grammar_text(grammar)), language or ["en"])
    try:
        with computing(), stopping_on_sigterm(), contextlib.suppress(KeyboardInterrupt):
            asyncio.run(
                run(service, host, port, lambda at: print(f"Serving on tcp://{host}:{at}", file=sys.stderr, flush=True))
            )
    except OSError as error:
        raise earmark.EarmarkError(f"{host}:{port}: cannot be served on ({error.strerror}).") from error
