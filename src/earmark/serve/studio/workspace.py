"""Changing the corpus folder. The folder is the only record, so commands may change it too."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from earmark.audio.sound import Sound
from earmark.errors import EarmarkError
from earmark.saving import replace_file
from earmark.serve.studio.listing import Listing, Takes, take_id
from earmark.serve.studio.settings import Settings
from earmark.serve.studio.trash import Gone, Trash
from earmark.speech.corpus import NOISE, OTHER, Take, word_key
from earmark.speech.corpus.listing import is_system_file
from earmark.speech.corpus.takes import CORRECTED, checked_word
from earmark.speech.corpus.writing import (
    add_file,
    add_take,
    checked_name,
    folders_of,
    move_take,
    remove_if_empty,
)
from earmark.speech.limits import MOST_WORDS
from earmark.text import some_of, to_system

_SETTINGS = TypeAdapter(Settings)


class Workspace:
    """`own` is a hidden folder for deleted takes, the words as they were typed, the settings and drafts."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.own, self.model_path = folder, folder / ".earmark", folder / "words.earmark"
        self.trash, self.settings = Trash(folder, self.own), Settings()
        self._changing, self._seen = threading.RLock(), Takes()
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self.own.mkdir(0o700, exist_ok=True)
        except OSError as error:
            raise EarmarkError(f"{folder}: is not a folder that you may write to ({error.strerror}).") from error
        with suppress(FileNotFoundError, ValueError):
            self.settings = _SETTINGS.validate_json((self.own / "settings.json").read_bytes())

    def listing(self) -> Listing:
        with self._changing:
            listing = Listing.of(self.folder, self._typed())
            self._seen = listing.takes
            return listing

    def find(self, id: str) -> Take:
        if id not in self._seen:
            self.listing()
        if (take := self._seen.get(id)) is None or not take.path.exists() or take_id(take) != id:
            raise Gone("That take is no longer there.")
        return take

    def choose(self, change: Callable[[Settings], Settings]) -> None:
        """Change the settings, and store them."""
        with self._changing:
            if (settings := change(self.settings)) != self.settings:
                replace_file(self.own / "settings.json", _SETTINGS.dump_json(settings))
                self.settings = settings

    def add_word(self, word: str, language: str | None) -> str:
        with self._changing:
            word, listing = checked_name(word), self.listing()
            if same := listing.spelling(word):
                return same
            if len(listing.words) >= MOST_WORDS:
                raise EarmarkError(f"A model can have at most {MOST_WORDS:,} words.")
            self.choose(lambda settings: settings.without(word).with_language(word, language))
            self._store_typed([*listing.words, word])
            return word

    def remove_word(self, word: str) -> None:
        with self._changing:
            if self.listing().takes_of(word):
                raise EarmarkError(f"'{word}' has takes. Delete or move them first.")
            for folder in (folders := folders_of(self.folder, word)):
                if others := sorted(path.name for path in folder.iterdir() if not is_system_file(path.name)):
                    raise EarmarkError(f"{folder}: holds {some_of(others)}, so it stays. Move it away yourself.")
            self._store_typed([own for own in self._typed() if word_key(own) != word_key(word)])
            self.choose(lambda settings: settings.without(word))
            for folder in folders:
                folder.rename(self.trash.new_bin() / folder.name)

    def rename_word(self, old: str, new: str) -> str:
        """Its folder gets the new name, and its settings follow."""
        with self._changing:
            new, listing = checked_word(checked_name(new)), self.listing()
            if (own := listing.spelling(old)) not in listing.words:
                raise Gone(f"There is no word '{old}'.")
            if (same := listing.spelling(new)) not in (None, own):
                raise EarmarkError(f"There already is a word '{same}'. To join the two, move the takes.")
            takes = [self._whole_file(id) for id in listing.takes_of(old)]
            if len(folders := folders_of(self.folder, old)) == 1:
                folders[0].rename(self.folder / to_system(new))
            for take in (take for take in takes if take.path.exists() and word_key(old) != word_key(new)):
                move_take(self.folder, take.path, new, self._own_name(take))
                remove_if_empty(self.folder, take.path.parent)
            self._store_typed([new if word == own else word for word in listing.words])
            self.choose(lambda settings: settings.renamed(old, new))
            if takes and word_key(old) != word_key(new):  # the new name need not be what is said
                self.choose(lambda settings: settings.with_language(new, None))
            return new

    def add(self, word: str, speaker: str, sound: Sound, is_correction: bool = False) -> Take:
        with self._changing:
            return Take(add_take(self.folder, word, speaker, sound, is_correction), word)

    def add_file(self, word: str, name: str, content: bytes, sound: Sound) -> Take:
        with self._changing:
            return Take(add_file(self.folder, word, name, content, sound), word)

    def take_in(self, path: Path, word: str, is_correction: bool) -> str:
        """Make a file from elsewhere a take, and return the ticket that undoes it."""
        with self._changing:
            name = path.stem + CORRECTED * is_correction + path.suffix
            return self.trash.note_move(Take(path, word), move_take(self.folder, path, word, name))

    def move(self, id: str, word: str) -> tuple[Take, str]:
        """The take as it now is, and the ticket that undoes the move."""
        with self._changing:
            moved = take = self._whole_file(id)
            if word_key(word) != word_key(take.word):
                moved = Take(move_take(self.folder, take.path, word, self._own_name(take)), word)
                self._after_leaving(take)
            return moved, self.trash.note_move(take, moved.path)

    def delete(self, id: str) -> str:
        """Put a take in the trash, and return the ticket that undoes it."""
        with self._changing:
            take = self._whole_file(id)
            ticket = self.trash.put(take, self._own_name(take))
            self._after_leaving(take)
            return ticket

    def restore(self, ticket: str) -> Take:
        with self._changing:
            return self.trash.undo(ticket)

    def _whole_file(self, id: str) -> Take:
        if (take := self.find(id)).span:
            raise EarmarkError(f"{take.path.name}: holds several takes. Edit its labels to change them.")
        return take

    def _own_name(self, take: Take) -> str:
        """Without the word, which starts the name in a flat corpus."""
        name = take.path.name.partition("_")[2] if take.path.parent == self.folder else take.path.name
        return f"take{name}" if name.startswith(".") else name

    def _after_leaving(self, take: Take) -> None:
        remove_if_empty(self.folder, take.path.parent)
        # The word stays listed, in its place, when its last take goes.
        if take.word not in (NOISE, OTHER, *self._typed()):
            self._store_typed([*self._typed(), *(each.word for each in self._seen.values())])

    def _typed(self) -> list[str]:
        try:
            return [word for word in json.loads((self.own / "words.json").read_bytes()) if isinstance(word, str)]
        except FileNotFoundError, ValueError, TypeError:
            return []

    def _store_typed(self, words: list[str]) -> None:
        own = [word for word in dict.fromkeys(words) if word not in (NOISE, OTHER)]
        replace_file(self.own / "words.json", json.dumps(own).encode())
