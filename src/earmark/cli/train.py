"""`earmark train`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import earmark
from earmark import saving
from earmark.cli import options
from earmark.cli.info import describe_held_out, describe_sources
from earmark.cli.say import Language, PhrasesFile, Say, typed_words
from earmark.cli.terminal import counted, printable, progress_bar
from earmark.text import some_of

_SHOWN, _SHOWN_WORDS = 12, 100


def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to write the model.")],
    corpus: Annotated[Path | None, typer.Argument(metavar="[CORPUS]", help=options.CORPUS_HELP)] = None,
    say: Say = None,
    phrases: PhrasesFile = None,
    language: Language = None,
    recipe: options.Recipe = None,
    states: options.States = None,
    symbols: options.Symbols = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="discrete: choose each word's states and symbols on held-out takes.")
    ] = False,
    max_size: Annotated[
        int | None,
        typer.Option(metavar="BYTES", parser=options.size, help="The largest file to tune for, as 40000 or 40kB."),
    ] = None,
    effort: options.Effort = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Learn the words in a corpus of recordings, typed words, or both."""
    from earmark.speech.model_file import MODEL_FORMAT

    if scheduler and not tune:
        raise typer.BadParameter("--scheduler spreads tuning, so it goes with --tune.")
    if not (typed := typed_words(say, phrases, language)) and not corpus:
        raise typer.BadParameter("Give a CORPUS of recordings, or type a word with --say TEXT --language CODE.")
    saving.check_destination(output, MODEL_FORMAT)
    discrete: dict[str, Any] = {"states": options.number_or_word(states), "symbols": symbols, "tune": tune or None}
    settings = {"seed": seed, "effort": effort, "encoder": encoder, "max_size": max_size, **discrete}
    with progress_bar(scheduler) as progress:
        model = earmark.train(corpus, recipe, say=typed, language=language, progress=progress, **settings)
    model.save(output)
    print(f"Learned {counted(len(model.words), 'word')} from {describe_sources(model)}, and wrote {output}.")
    print(*_advice(model), sep="\n")


def _advice(model: earmark.Recognizer) -> Iterator[str]:
    counts = [
        f"'{printable(word)}' ({takes:,})" for word, takes in zip(model.words, model.trained_on.takes, strict=True)
    ]
    if any(model.trained_on.takes):
        yield f"The words, and their takes: {some_of(counts, _SHOWN_WORDS)}."
    yield describe_held_out(model)
    if pairs := model.review.confusable[:_SHOWN]:
        yield "Easily confused: " + "; ".join(f"'{first}' and '{second}'" for first, second in pairs) + "."
    yield from (f"{take}: {reason}." for take, reason in model.review.suspects[:_SHOWN])
    if (more := len(model.review.suspects) - _SHOWN) > 0:
        yield f"... and {counted(more, 'more doubtful take')}."
