"""`earmark listen`."""

import contextlib
import io
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, cast

import typer

import earmark
from earmark.cli import options
from earmark.cli.terminal import computing, print_json, print_table, printable


def _list_devices(wanted: bool) -> None:
    if wanted:
        from earmark.audio.microphone import microphones

        print_table([">Number", "Name", "System", ">Hz"], [list(map(str, device)) for device in microphones()])
        raise typer.Exit


def listen(
    model: options.Model,
    source: Annotated[
        str | None,
        typer.Argument(metavar="[FILE | -]", help="A file, or - for standard input. Default: the microphone."),
    ] = None,
    rate: Annotated[int | None, typer.Option(help="For raw 16-bit PCM, which has no header: its rate in Hz.")] = None,
    channels: Annotated[int, typer.Option(min=1, max=32, help="The channels of raw PCM.")] = 1,
    device: options.Device = None,
    list_devices: Annotated[
        bool, typer.Option("--list-devices", callback=_list_devices, is_eager=True, help="List the microphones.")
    ] = False,
    grammar: options.Grammar = None,
    sensitivity: options.Sensitivity = None,
    run: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Start this for each event, with the word as {word} or at its end."),
    ] = None,
    encoder: options.Encoder = None,
    json: options.Json = False,
    labels: Annotated[bool, typer.Option("--labels", help="Print Audacity labels.")] = False,
) -> None:
    """Spot words in the microphone, a file or a pipe."""
    if source != "-" and rate is not None:
        raise typer.BadParameter("--rate is for raw PCM on standard input (-).")
    launcher = _Launcher(run) if run else None
    with contextlib.suppress(KeyboardInterrupt), computing():
        recognizer, text = earmark.load(model, encoder).with_sensitivity(sensitivity), options.grammar_text(grammar)
        with _opened(source, rate, channels, device) as (own_rate, blocks):
            events = recognizer.listener(own_rate, text).events(blocks)
            if source is None:
                print("Listening. Ctrl-C stops.", file=sys.stderr)
            for event in events:
                _print(event, json, labels)
                if launcher:
                    launcher.start(event)
        if launcher:
            launcher.wait()


def _opened(
    source: str | None, rate: int | None, channels: int, device: str | None
) -> contextlib.AbstractContextManager[tuple[int, Iterator[Any]]]:
    from earmark.audio import decoder, microphone, pipe

    if source is None:
        return microphone.blocks(options.number_or_word(device))
    return (
        pipe.blocks(cast(io.BufferedReader, sys.stdin.buffer), rate, channels)
        if source == "-"
        else decoder.blocks(source)
    )


def _print(event: "earmark.Event", json: bool, labels: bool) -> None:
    if json:
        print_json(vars(event))
    elif labels:
        print(f"{event.start:.3f}\t{event.end:.3f}\t{printable(event.word)}")
    else:
        print(f"{event.start:9.2f} s  {event.confidence:4.0%}  {printable(event.word)}")
    sys.stdout.flush()


class _Launcher:
    """Starts a program for each event. No shell is involved, so a word is never more than an argument."""

    def __init__(self, command: str) -> None:
        try:
            name, *self._arguments = (
                [part.strip('"') for part in shlex.split(command, posix=False)]
                if os.name == "nt"
                else shlex.split(command)
            )
        except ValueError as error:
            raise typer.BadParameter(f"--run is not a command ({error}).") from error
        self._program, self._running = shutil.which(name) or "", list[subprocess.Popen[bytes]]()
        if not self._program or Path(self._program).suffix.lower() in (
            ".bat",
            ".cmd",
        ):  # Windows gives those to a shell
            raise earmark.EarmarkError(f"{name}: is not a program that can be started without a shell.")
        if not any("{word}" in argument for argument in self._arguments):
            self._arguments.append("{word}")

    def start(self, event: "earmark.Event") -> None:
        self._running = [child for child in self._running if child.poll() is None]
        command = [self._program, *(argument.replace("{word}", event.word) for argument in self._arguments)]
        details = {
            f"EARMARK_{name.upper()}": str(getattr(event, name)) for name in ("word", "start", "end", "confidence")
        }
        try:
            # Its output goes to standard error, which keeps ours fit to parse.
            self._running.append(
                subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=2, env=os.environ | details)
            )
        except (OSError, ValueError) as error:
            print(f"{self._program}: could not be started ({error}).", file=sys.stderr)

    def wait(self) -> None:
        for child in self._running:
            child.wait()
