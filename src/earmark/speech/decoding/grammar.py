"""Small grammars, such as "lights (on | off)" or "dial DIGIT+", compiled by Glushkov's construction."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from earmark.errors import EarmarkError
from earmark.speech.corpus import word_key

MOST_CHARACTERS, MOST_SLOTS, _DEEPEST = 100_000, 2000, 50
_TOKEN = re.compile(r'"[^"]*"|(?:[?*+]\s*)+|[()\[\]|=]|[^\s()\[\]|?*+="]+|"')
_DIGITS = {"zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"}
_AS_TYPED = str.maketrans("（）［］｜＊＋＝；“”„", '()[]|*+=;"""')  # on other keyboards, and by word processors
_CLOSERS = {"(": ")", "[": "]"}


@dataclass(frozen=True)
class _Part:
    """The slots that can start and end a piece of grammar, and whether it can be left out."""

    first: frozenset[int] = frozenset()
    last: frozenset[int] = frozenset()
    optional: bool = False

    def __or__(self, other: _Part) -> _Part:
        return _Part(self.first | other.first, self.last | other.last, self.optional or other.optional)


@dataclass
class Grammar:
    """Each slot is a place where a word may come. A sentence goes from a `first` slot by `follows` to a `last`."""

    words: list[int] = field(default_factory=list)
    follows: list[set[int]] = field(default_factory=list)
    first: frozenset[int] = frozenset()
    last: frozenset[int] = frozenset()

    @staticmethod
    def parse(text: str, vocabulary: Sequence[str]) -> Grammar:
        """Each line, or part between semicolons, is a sentence or a definition such as `ROOM = hall | kitchen`."""
        if len(text) > MOST_CHARACTERS:
            raise EarmarkError(f"The grammar is longer than {MOST_CHARACTERS:,} characters.")
        lines = [
            line
            for raw in text.translate(_AS_TYPED).splitlines()
            if not raw.lstrip().startswith("#")
            for line in raw.split(";")
        ]
        lines_of_tokens = [tokens for line in lines if (tokens := _tokens(line))]
        parser = _Parser(vocabulary, {tokens[0]: tokens[2:] for tokens in lines_of_tokens if tokens[1:2] == ["="]})
        whole = _Part()
        for tokens in lines_of_tokens:
            whole |= _Part() if tokens[1:2] == ["="] else parser.whole(tokens, 0)
        if not whole.first:
            raise EarmarkError("The grammar has no sentence.")
        return Grammar(parser.grammar.words, parser.grammar.follows, whole.first, whole.last)

    @staticmethod
    def of_any(words: Sequence[int], repeated: bool) -> Grammar:
        slots = frozenset(range(len(words)))
        return Grammar(list(words), [set(slots if repeated else ())] * len(words), slots, slots)

    def woken_by(self, word: int) -> Grammar:
        """Its sentences may also follow this `word`, or the word may stand alone."""
        own = {len(self.words)}
        return Grammar([*self.words, word], [*self.follows, set(self.first)], self.first | own, self.last | own)

    def allows(self, sentence: Sequence[int]) -> bool:
        reached, open_slots = set[int](), set(self.first)
        for word in sentence:
            reached = {slot for slot in open_slots if self.words[slot] == word}
            open_slots = set[int]().union(*(self.follows[slot] for slot in reached))
        return not reached.isdisjoint(self.last)


class _Parser:
    """Recursive descent. `tokens` is held in reverse, so that the next one pops off its end."""

    def __init__(self, vocabulary: Sequence[str], definitions: dict[str, list[str]]) -> None:
        self.grammar, self._vocabulary, self._definitions = Grammar(), vocabulary, definitions
        self._numbers = {word_key(word): number for number, word in enumerate(vocabulary)}
        self._longest = max(len(key.split()) for key in self._numbers)

    def whole(self, tokens: list[str], depth: int) -> _Part:
        part = self._choice(waiting := tokens[::-1], depth)
        if waiting:
            raise EarmarkError(f"The grammar has a '{waiting[-1]}' that closes nothing, in: {' '.join(tokens)}")
        return part

    def _choice(self, tokens: list[str], depth: int) -> _Part:
        if depth > _DEEPEST:
            raise EarmarkError("The grammar is nested too deeply, or a definition uses itself.")
        part = self._sequence(tokens, depth)
        while tokens[-1:] == ["|"] and tokens.pop():
            part |= self._sequence(tokens, depth)
        return part

    def _sequence(self, tokens: list[str], depth: int) -> _Part:
        part = _Part(optional=True)
        while True:
            item = self._item(tokens, depth)
            if tokens and tokens[-1] in ("?", "*", "+"):
                if (mark := tokens.pop()) != "?":
                    self._link(item, item)
                item |= _Part(optional=mark != "+")
            self._link(part, item)
            first, last = part.first | item.first if part.optional else part.first, item.last
            part = _Part(first, last | part.last if item.optional else last, part.optional and item.optional)
            if not tokens or tokens[-1] in ("|", ")", "]"):
                return part

    def _link(self, before: _Part, after: _Part) -> None:
        for slot in before.last:
            self.grammar.follows[slot] |= after.first

    def _item(self, tokens: list[str], depth: int) -> _Part:
        if not tokens or tokens[-1] in tuple('|)]?*+="'):
            raise EarmarkError(
                f"The grammar needs a word {f'before {tokens[-1]!r}' if tokens else 'at the end of a line'}."
            )
        if tokens[-1] in _CLOSERS:
            closer = _CLOSERS[tokens.pop()]
            part = self._choice(tokens, depth + 1)
            if not tokens or tokens.pop() != closer:
                raise EarmarkError(f"The grammar lacks a '{closer}'.")
            return part | _Part(optional=closer == "]")
        if tokens[-1] in self._definitions:
            return self.whole(self._definitions[tokens.pop()], depth + 1)
        words, start = self._take_words(tokens), len(self.grammar.words)
        if start + len(words) > MOST_SLOTS:
            raise EarmarkError(f"The grammar has more than {MOST_SLOTS:,} words once its names are filled in.")
        self.grammar.words += words
        self.grammar.follows += [set() for _ in words]
        return _Part(slots := frozenset(range(start, start + len(words))), slots)

    def _take_words(self, tokens: list[str]) -> list[int]:
        """The words that the next tokens stand for. The longest phrase in the vocabulary wins."""
        classes = {
            "WORD": list(self._numbers.values()),
            "DIGIT": [n for key, n in self._numbers.items() if _is_digit(key)],
        }
        if classes.get(tokens[-1]):
            return classes[tokens.pop()]
        for length in range(min(self._longest, len(tokens)), 0, -1):
            phrase = " ".join(tokens[: -length - 1 : -1])
            if (key := word_key(phrase.strip('"') if length == 1 else phrase)) in self._numbers:
                del tokens[-length:]
                return [self._numbers[key]]
        raise EarmarkError(f"The grammar has {tokens[-1]!r}, but the model's words are: {', '.join(self._vocabulary)}.")


def _tokens(line: str) -> list[str]:
    """A run of repeat marks becomes the one mark that means the same."""
    tokens = _TOKEN.findall(line)
    return [
        (token[0] if len(set("".join(token.split()))) == 1 else "*") if token[0] in "?*+" else token for token in tokens
    ]


def _is_digit(key: str) -> bool:
    return key in _DIGITS or (len(key) == 1 and unicodedata.numeric(key, -1) in range(10))
