"""`earmark listen`."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any, cast

import typer

import earmark
from earmark.cli import options
from earmark.cli.terminal import computing, print_json, print_table, printable, stopping_on_sigterm
from earmark.text import from_system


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
    wake: Annotated[
        str | None, typer.Option(metavar="WORD", parser=from_system, help="Take commands only just after this word.")
    ] = None,
    wait: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For a command, after the wake word.", show_default="5")
    ] = None,
    sensitivity: options.Sensitivity = None,
    run: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Start this for each command, with the word as {word} or at its end."),
    ] = None,
    actions: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Programs, MQTT messages and HTTP requests for commands.")
    ] = None,
    keep: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save the sound of each hit and near miss.")
    ] = None,
    keep_size: Annotated[
        int | None,
        typer.Option(metavar="BYTES", parser=options.size, help="Then delete the oldest.", show_default="100MB"),
    ] = None,
    encoder: options.Encoder = None,
    json: options.Json = False,
    labels: Annotated[bool, typer.Option("--labels", help="Print Audacity labels.")] = False,
) -> None:
    """Spot words in the microphone, a file or a pipe."""
    from earmark.serve.home.actions import Actions
    from earmark.serve.home.keeper import USUAL_BYTES, Keeper
    from earmark.serve.home.programs import Program
    from earmark.serve.home.session import Session
    from earmark.serve.home.settings import Settings

    for option, given, partner, is_there in (
        ("--rate", rate, "standard input (-)", source == "-"),
        ("--wait", wait, "--wake", wake),
        ("--keep-size", keep_size, "--keep", keep),
    ):
        if given is not None and not is_there:
            raise typer.BadParameter(f"{option} goes with {partner}.")
    program, text = Program(run, appends_word=True) if run else None, options.grammar_text(grammar)
    with suppress(KeyboardInterrupt), stopping_on_sigterm(), computing(), ExitStack() as leftovers:
        session = Session(
            model,
            lambda: earmark.load(model, encoder).with_sensitivity(sensitivity),
            lambda own, own_rate: own.listener(own_rate, text, wake=wake, wait=wait, near_misses=bool(keep)),
        )
        if keeper := Keeper(keep, keep_size or USUAL_BYTES) if keep else None:
            session.on_block = keeper.hear
        if acting := Actions(Settings.read(actions), session.model.words) if actions else None:
            leftovers.callback(acting.close)
            session.on_words = acting.follow
        for event in session.events(_blocks(source, rate, channels, device)):
            if event.kind != "near miss":
                _print(event, json, labels)
                if program and event.kind == "word":
                    program(event)
                if acting:
                    acting(event)
            if keeper:
                keeper.keep(event)
        if program:
            program.wait()
        if acting:
            acting.wait()


def _blocks(source: str | None, rate: int | None, channels: int, device: str | None) -> Iterator[tuple[int, Any]]:
    """Each with its rate."""
    from earmark.audio import decoder, microphone, pipe

    if source is None:
        yield from microphone.endless(
            options.number_or_word(device), lambda: print("Listening. Ctrl-C stops.", file=sys.stderr)
        )
        return
    stdin = cast(io.BufferedReader, sys.stdin.buffer) if source == "-" else None
    with pipe.blocks(stdin, rate, channels) if stdin else decoder.blocks(source) as (own_rate, blocks):
        yield from ((own_rate, block) for block in blocks)


def _print(event: earmark.Event, json: bool, labels: bool) -> None:
    if json:
        print_json(vars(event))
    elif not labels:
        note = {"wake": " (awake)", "timeout": " (no command followed)"}.get(event.kind, "")
        print(f"{event.start:9.2f} s  {event.confidence:4.0%}  {printable(event.word)}{note}")
    elif event.kind != "timeout":
        print(f"{event.start:.3f}\t{event.end:.3f}\t{printable(event.word)}")
    sys.stdout.flush()
