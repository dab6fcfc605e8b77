"""`earmark record` and `earmark split`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

import earmark
from earmark.cli import options
from earmark.cli.terminal import counted

Speaker = Annotated[str, typer.Option(help="Who is speaking. It starts each file's name.")]
_MOST_TRIES = 5
_METER_WIDTH, _METER_DB = 30, 60


def _show_level(decibels: float) -> None:
    if sys.stderr.isatty():
        bar = "█" * round(_METER_WIDTH * min(max(1 + decibels / _METER_DB, 0), 1))
        print(f"\r  {bar:·<{_METER_WIDTH}}\r", end="", file=sys.stderr, flush=True)


def record(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The corpus to add to. It is made if need be.")],
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="Put quotes round a phrase.")],
    takes: Annotated[int, typer.Option(min=1, help="Takes of each word.")] = 3,
    speaker: Speaker = "me",
    device: options.Device = None,
) -> None:
    """Record takes of each word from the microphone."""
    from earmark.audio import microphone
    from earmark.audio.faults import CLIPPED, faults_of
    from earmark.audio.utterances import next_utterance
    from earmark.speech.corpus.writing import add_take, checked_name

    *words, speaker = map(checked_name, [*words, speaker])
    with contextlib.suppress(KeyboardInterrupt), microphone.blocks(options.number_or_word(device)) as (rate, blocks):
        # Round by round: repeats in a row sound more alike than a word will in use.
        for number, word in ((number, word) for number in range(1, takes + 1) for word in words):
            for _ in range(_MOST_TRIES):
                print(f"Say '{word}' ({number} of {takes})".ljust(_METER_WIDTH + 2), flush=True)
                sound = next_utterance(blocks, rate, _show_level)
                if sound and CLIPPED not in faults_of(sound):
                    print(f"  Saved {add_take(folder, word, speaker, sound)}".ljust(_METER_WIDTH + 2))
                    break
                print(
                    "  That was too loud. Move back a little."
                    if sound
                    else "  Nothing was heard. Come closer to the microphone."
                )
            else:
                raise earmark.EarmarkError(
                    f"No usable take in {_MOST_TRIES} tries. Check the microphone's level, or --device."
                )
        print(f"Done. Next: earmark train {folder} -o words.earmark")


def split(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One recording of a word said several times.")],
    word: Annotated[str, typer.Option(help="What is said.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="The corpus to add to.")] = Path(
        "words"
    ),
    speaker: Speaker = "me",
    pause: Annotated[float, typer.Option(min=0.05, help="Seconds of quiet that separate two takes.")] = 0.35,
) -> None:
    """Cut a recording of repeats into takes."""
    from earmark.audio import files
    from earmark.audio.utterances import split_at_pauses
    from earmark.speech.corpus.writing import add_take

    if not (sounds := split_at_pauses(files.read(file), pause)):
        raise earmark.EarmarkError(f"{file}: has no speech that stands out from its background.")
    for sound in sounds:
        print(f"{add_take(output, word, speaker, sound)}  {sound.seconds:.1f} s")
    print(f"{counted(len(sounds), 'take')}. If that is not how many you said, delete them and change --pause.")
