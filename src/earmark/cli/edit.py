"""`earmark add`, `remove`, `rename` and `sensitivity`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import earmark
from earmark.cli import options
from earmark.cli.say import Language, PhrasesFile, Say, typed_words
from earmark.cli.terminal import computing, counted, printable
from earmark.text import from_system, some_of

Word = Annotated[str, typer.Argument(metavar="WORD", parser=from_system)]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Write a new file, and leave MODEL as it is.")
]


def add(
    model: options.Model,
    word: Annotated[str | None, typer.Argument(metavar="[WORD]", parser=from_system)] = None,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Recordings of the word, one take in each.")
    ] = None,
    say: Say = None,
    phrases: PhrasesFile = None,
    language: Language = None,
    output: Output = None,
    encoder: options.Encoder = None,
) -> None:
    """Learn a new word, or more of a known one, from takes or from its text. `_other_` is for sound to be ignored."""
    typed, paths = typed_words(say, phrases, language), options.expanded(files or [])
    if typed and word is None:
        _edit(model, output, lambda loaded: loaded.add_typed(typed, str(language)), encoder)
        what = some_of([f"'{printable(each)}'" for each in typed]) + " from synthetic voices"
    elif word is not None and paths and not typed:
        before, after = _edit(model, output, lambda loaded: loaded.add(word, paths), encoder)
        if takes := sum(after.trained_on.takes) - sum(before.trained_on.takes):
            what = f"{counted(takes, 'take')} of {'the new word ' * (after.words != before.words)}'{printable(word)}'"
        else:
            what = f"to ignore {counted(len(paths), 'recording')}"
    else:
        raise typer.BadParameter("Give either a WORD and its recordings, or --say TEXT --language CODE.")
    print(f"Learned {what}, and wrote {output or model}.")


def remove(model: options.Model, word: Word, output: Output = None) -> None:
    """Forget a word."""
    _edit(model, output, lambda loaded: loaded.remove(word))
    print(f"Removed '{printable(word)}', and wrote {output or model}.")


def rename(
    model: options.Model,
    old: Annotated[str, typer.Argument(metavar="OLD", parser=from_system)],
    new: Annotated[str, typer.Argument(metavar="NEW", parser=from_system)],
    output: Output = None,
) -> None:
    """Give a word another name."""
    _edit(model, output, lambda loaded: loaded.rename(old, new))
    print(f"Renamed '{printable(old)}' to '{printable(new)}', and wrote {output or model}.")


def sensitivity(
    model: options.Model,
    value: Annotated[
        float, typer.Argument(metavar="SENSITIVITY", min=0, max=1, help="Lower is stricter; at first 0.5.")
    ],
    word: Annotated[
        str | None, typer.Option(parser=from_system, metavar="WORD", help="Set it for this word alone.")
    ] = None,
    output: Output = None,
) -> None:
    """Store a sensitivity in a model: for one word, or for all that have none of their own."""
    _edit(model, output, lambda loaded: loaded.with_sensitivity(value, word))
    print(f"Set the sensitivity{f' of {printable(word)!r}' if word else ''} to {value:g}, and wrote {output or model}.")


def _edit(
    path: Path,
    output: Path | None,
    change: Callable[[earmark.Recognizer], earmark.Recognizer],
    encoder: str | None = None,
) -> tuple[earmark.Recognizer, earmark.Recognizer]:
    with computing():
        after = change(before := earmark.load(path, encoder))
    after.save(output or path)
    return before, after
