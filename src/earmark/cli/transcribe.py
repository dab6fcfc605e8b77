"""`earmark transcribe`."""

from typing import Annotated

import typer

import earmark
from earmark.cli import options
from earmark.cli.terminal import computing, print_answers


def transcribe(
    model: options.Model,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", callback=options.expanded, help="Recordings of words in a row.")
    ],
    grammar: options.Grammar = None,
    sensitivity: options.Sensitivity = None,
    encoder: options.Encoder = None,
    json: options.Json = False,
) -> None:
    """Write down the string of words in each file."""
    with computing():
        transcripts = (
            earmark.load(model, encoder)
            .with_sensitivity(sensitivity)
            .transcribe_files(files, options.grammar_text(grammar))
        )
        print_answers(files, transcripts, json, ["Words", "Seconds"], _cells)


def _cells(transcript: earmark.Transcript) -> list[str]:
    return [
        " ".join(transcript.words) or "(none)",
        " ".join(f"{start:.2f}-{end:.2f}" for start, end in transcript.times),
    ]
