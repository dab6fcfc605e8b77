"""Corpora that are folders. Where the names could mean two things, that is a problem, and nothing is guessed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.speech.corpus.labels import labels_beside, read_labelled
from earmark.speech.corpus.listing import Listing
from earmark.speech.corpus.takes import CORRECTED, NOISE, OTHER, Take, word_key
from earmark.text import from_system, some_of

_SPEAKER_AND_TAKE = re.compile(r"(.+?)(?:_nohash)?_\d+")
_NUMBERED = re.compile(r"([^_]+)_(?:(\D*?)[ _(-]*)\d+\)?")  # a word, the words after it, and a take's number
_PARTS_OF_A_CORPUS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation", "eval"}
_PARTS_OF_A_CORPUS |= {"audio", "clips", "corpus", "data", "dataset", "recordings", "takes", "wav", "wavs", "words"}


@dataclass
class Survey:
    """What a folder holds. `problems` with some files stop training, and `warnings` do not.

    With `doubts` about which folders are the words, none of the takes can be trusted.
    """

    takes: list[Take] = field(default_factory=list)
    empty: list[Path] = field(default_factory=list)  # words' folders
    skipped: list[Path] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def survey(folder: Path, known_words: Iterable[str] = ()) -> Survey:
    """Folders that are all among the `known_words` raise no doubt."""
    top = Listing.of(folder)
    inner = {path: Listing.under(path) for path in top.folders}
    by_word = {path: own.recordings for path, own in inner.items() if path.name.lower() not in (NOISE, OTHER)}
    labelled = {path: labels for path in top.recordings if (labels := labels_beside(path))}
    loose = [path for path in top.recordings if path not in labelled and not path.name.startswith("_")]
    found = _labelled(labelled)
    if any(by_word.values()):
        found.takes += _in_word_folders(by_word)
        found.empty = [path for path, recordings in by_word.items() if not recordings]
        found.warnings = [f"{path}: is in no word's folder, so it is left out." for path in loose]
        if not {word_key(take.word) for take in found.takes} <= set(map(word_key, known_words)):
            found.doubts = _doubts_about(folder, {path: own for path, own in by_word.items() if own})
            found.warnings += _lone_word_warnings(found.takes)
    elif labelled:
        found.problems += [f"{path}: has no labels, though the recordings beside it do." for path in loose]
    elif loose:
        found = _flat(folder, loose)
    else:
        found.empty = list(by_word)
    found.takes += [
        Take(path, own.name.lower()) for own in inner if own not in by_word for path in inner[own].recordings
    ]
    accounted = {*labelled, *labelled.values(), *loose}
    found.skipped = [path for path in (*top.recordings, *top.skipped) if path not in accounted]
    found.skipped += [path for own in inner.values() for path in own.skipped]
    return found


def is_only_numbered(folder: Path) -> bool:
    """Whether it is flat, and its names hold nothing between a word and a number."""
    names = (_NUMBERED.fullmatch(from_system(path.stem)) for path in Listing.of(folder).recordings)
    return is_flat(folder) and not any(name and name[2] for name in names)


def is_flat(folder: Path) -> bool:
    """Whether the files' names, and not their folders', say the words."""
    top = Listing.of(folder)
    return (
        any("_" in path.stem[1:] for path in top.recordings)
        and not any(Listing.under(path).recordings for path in top.folders if path.name.lower() not in (NOISE, OTHER))
        and not any(map(labels_beside, top.recordings))
    )


def _labelled(labels_of: dict[Path, Path]) -> Survey:
    found = Survey()
    for recording, labels in labels_of.items():
        try:
            found.takes += read_labelled(recording, labels)
        except EarmarkError as error:
            found.problems.append(str(error))
    return found


def _in_word_folders(by_word: dict[Path, list[Path]]) -> list[Take]:
    takes = [
        Take(path, from_system(folder.name), _speaker(path)) for folder, paths in by_word.items() for path in paths
    ]
    # `lights_1.wav` and `20270102_1031.wav` fit the pattern too, but a real speaker says more than one word.
    words_said = Counter(speaker for speaker, _ in {(take.speaker, word_key(take.word)) for take in takes} if speaker)
    if len(by_word) > 1 and max(words_said.values(), default=0) < 2:
        return [replace(take, speaker=None) for take in takes]
    return takes


def _speaker(path: Path) -> str | None:
    match = _SPEAKER_AND_TAKE.fullmatch(path.stem.removesuffix(CORRECTED))
    return match[1] if match else None


def _doubts_about(folder: Path, by_word: dict[Path, list[Path]]) -> list[str]:
    """Signs that the folders are not words, but speakers, parts of a corpus, or what an archive was unpacked to."""
    if nested := [own for own, paths in by_word.items() if all(path.parent != own for path in paths)]:
        inner = _quoted(sorted({path.relative_to(own).parts[0] for own in nested for path in by_word[own]}))
        cure = f'"{nested[0]}"' if len(by_word) == 1 else f'"{folder / "{speaker}" / "{word}"}"'
        return [
            f"{folder}: it is not clear which folders are the words. If they are {inner}, give {cure} as the corpus. "
            f'If they are {_quoted(own.name for own in by_word)}, give "{folder / "{word}" / "{speaker}"}".'
        ]
    names = {own.name.lower() for own in by_word}
    if names <= _PARTS_OF_A_CORPUS | {folder.resolve().name.lower()} and not _is_all_one_speaker(by_word):
        return [
            f"{folder}: its folders ({_quoted(own.name for own in by_word)}) seem to be parts of a corpus, not words. "
            f'Give one as the corpus, such as "{next(iter(by_word))}". If they are words, give "{folder / "{word}"}".'
        ]
    return []


def _lone_word_warnings(takes: list[Take]) -> list[str]:
    """One word that several people said looks just like a flat corpus in a folder of its own."""
    speakers = sorted({take.speaker for take in takes if take.speaker})
    if len({take.word for take in takes}) > 1 or len(speakers) < 2:
        return []
    return [
        f"'{takes[0].word}' is taken for the only word, and {_quoted(speakers)} for its speakers. "
        f'If those are the words, give "{takes[0].path.parent}" as the corpus.'
    ]


def _is_all_one_speaker(by_word: dict[Path, list[Path]]) -> bool:
    """If so, the files' names cannot be hiding the real words."""
    return len({path.stem.rpartition("_")[0] for paths in by_word.values() for path in paths}) == 1


def _flat(folder: Path, paths: list[Path]) -> Survey:
    advice = "does not say its word. Name it WORD_anything, or put it in a folder named after the word."
    found = Survey([Take(path, from_system(path.stem).partition("_")[0]) for path in paths if "_" in path.stem])
    found.problems = [f"{path}: {advice}" for path in paths if "_" not in path.stem]
    # What follows the word may be a speaker, as in `stop_ann_1`, or more of the word, as in `lights_on_1`.
    sequels = defaultdict[str, set[str]](set)
    for match in filter(None, (_NUMBERED.fullmatch(from_system(path.stem).lower()) for path in paths)):
        sequels[match[1]].add(match[2])
    if word := next((word for word, own in sequels.items() if len(own) > 1), None):
        doubt = (
            f"{folder}: {_quoted(f'{word}_{each}'.rstrip('_') for each in sorted(sequels[word]))} may be one word or "
            f'several. For several, give "{folder / "{word}_{take}"}" as the corpus. '
            f'If the names hold speakers, give "{folder / "{word}_{speaker}_{take}"}".'
        )
        words_said = Counter(each for own in sequels.values() for each in own)
        if min(words_said.values()) > max(len(sequels) / 2, 1):  # a speaker says most of the words
            found.warnings.append(f"{doubt} Meanwhile, they are all taken for '{word}'.")
        else:
            found.problems.append(doubt)
    return found


def _quoted(names: Iterable[str]) -> str:
    return some_of([f"'{from_system(name)}'" for name in names])
