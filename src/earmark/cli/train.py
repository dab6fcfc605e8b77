"""`earmark train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import earmark
from earmark.cli import options
from earmark.cli.terminal import counted, progress_bar


def train(
    corpus: options.Corpus,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to write the model.")],
    recipe: options.Recipe = None,
    states: options.States = None,
    symbols: options.Symbols = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Choose each word's states and symbols on held-out takes.")
    ] = False,
    max_size: Annotated[
        int | None,
        typer.Option(metavar="BYTES", parser=options.size, help="The largest file to tune for, as 40000 or 40kB."),
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Learn the words in a corpus of recordings."""
    from earmark.speech.recognizer import check_destination

    check_destination(output)
    with progress_bar() as progress:
        model = earmark.train(
            corpus,
            recipe,
            progress=progress,
            states=options.number_or_word(states),
            symbols=symbols,
            tune=tune or None,
            max_size=max_size,
            seed=seed,
        )
    model.save(output)
    takes = counted(sum(model.trained_on.takes), "take")
    print(f"Learned {counted(len(model.words), 'word')} from {takes}, and wrote {output}.", file=sys.stderr)
