"""`earmark say`, and the options with which other commands take typed words."""

from pathlib import Path
from typing import Annotated

import typer

from earmark import saving
from earmark.cli.terminal import print_table
from earmark.text import from_system

Say = Annotated[
    list[str] | None,
    typer.Option("--say", metavar="TEXT", help="A word or phrase to learn from synthetic voices. It may be repeated."),
]
PhrasesFile = Annotated[
    Path | None, typer.Option("--phrases", metavar="FILE", help="A text file with such a phrase on each line.")
]
Language = Annotated[str | None, typer.Option(metavar="CODE", help="Of the typed words, such as en, de or pt-br.")]


def typed_words(texts: list[str] | None, file: Path | None, language: str | None) -> list[str]:
    from earmark.speech.synthesis.phrases import read_phrases

    if (texts or file) and not language:
        raise typer.BadParameter("Typed words need their language, as in --language en.")
    if language and not (texts or file):
        raise typer.BadParameter("--language is for typed words. Give them with --say TEXT or --phrases FILE.")
    return [*map(from_system, texts or []), *(read_phrases(file) if file else [])]


def say(
    texts: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...", help="Words or phrases.")] = None,
    phrases: PhrasesFile = None,
    language: Language = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE.wav", help="Save the sound instead of playing it.")
    ] = None,
    voices: Annotated[int, typer.Option(min=1, max=16, help="How many of training's voices say each word.")] = 2,
) -> None:
    """Play or save typed words as `train --say` hears them, and show their pronunciation."""
    from earmark.speech.synthesis import espeak, sample
    from earmark.speech.synthesis.phrases import Phrases
    from earmark.speech.synthesis.voices import speaker

    if not (texts or phrases):
        raise typer.BadParameter('Give a word, as in: earmark say "lights on" --language en')
    checked = Phrases.of(typed_words(texts, phrases, language), language)
    accent = checked.language.accents[0]
    print_table(["Word", "Pronunciation"], ([word, espeak.pronunciation(word, accent)] for word in checked.words))
    turns = [(word, speaker(number, checked.language)) for word in checked.words for number in range(voices)]
    if output:
        saving.save(output, sample.as_sample(espeak.speak(*turn) for turn in turns), sample.SAMPLE)
        print(f"Wrote {output}.")
    else:
        for turn in turns:
            espeak.play(*turn)
