"""The `earmark` command. It parses, calls and prints; each command imports its numeric code when it runs."""

import atexit
import gc
import io
import logging
import os
import sys
from importlib import metadata
from typing import Annotated

import typer

from earmark.cli import (
    demo,
    edit,
    evaluate,
    export,
    info,
    listen,
    recognize,
    record,
    say,
    serve,
    studio,
    study,
    train,
    transcribe,
)
from earmark.errors import EarmarkError

_INTERRUPTED = 130

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)
for command in (
    demo.demo,
    studio.studio,
    record.record,
    record.split,
    train.train,
    say.say,
    edit.add,
    edit.remove,
    edit.rename,
    edit.sensitivity,
    recognize.recognize,
    transcribe.transcribe,
    listen.listen,
    serve.serve,
    export.export,
    evaluate.evaluate,
    info.info,
):
    app.command()(command)
app.add_typer(study.app, name="study")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"earmark {metadata.version('earmark')}")
        raise typer.Exit


@app.callback()
def _earmark(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Teach a computer your own spoken words, in any language, from a few recordings, offline."""


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up each time, as a progress bar redirects it


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.getLogger("earmark").handlers = [_ToStandardError()]
    # Importing Numba makes many objects and little garbage. Collecting less often, and not at all on the way
    # out, takes a fifth off a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        try:
            app(prog_name="earmark", windows_expand_args=False)  # which would expand words and grammars too
        finally:
            sys.stdout.flush()  # here, where a failure can still be explained
    except EarmarkError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:  # do not wait for the pool's threads, which may have minutes of work left
            os._exit(_INTERRUPTED)
        raise
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try the output again on its way out
        cause = f"{error.filename or 'earmark'}: {error.strerror or error}."
        sys.exit(1 if isinstance(error, BrokenPipeError) else cause)
    except MemoryError:
        sys.exit("There is not enough memory for this job.")
