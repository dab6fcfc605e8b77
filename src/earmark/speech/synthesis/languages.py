"""Which of eSpeak NG's accents speak a language, and what they can read."""

import difflib
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from earmark.errors import EarmarkError
from earmark.speech.synthesis.espeak import Accent, installed_accents
from earmark.text import some_of

# "cmn" reads its own pinyin as English. English has many British accents, and most of its speakers have none of them.
_ENGLISH = "en-us en-gb en-us en-gb-x-rp en-us en-gb-scotland en-us-nyc en-029"
_CHOSEN = dict.fromkeys(["en", "english"], _ENGLISH) | dict.fromkeys(["zh-hk", "zh-mo", "cantonese"], "yue")
_CHOSEN |= dict.fromkeys(["zh", "zh-cmn", "cmn", "chinese", "mandarin"], "cmn-latn-pinyin")
# The languages that read each script but the Latin. Any other would say the names of the letters.
_READERS = {
    "ARABIC": "ar fa sd ug ur",
    "ARMENIAN": "hy hyw",
    "BENGALI": "as bn bpy",
    "CHEROKEE": "chr",
    "CJK": "cmn hak yue",
    "CYRILLIC": "ba be bg bs cv kk ky mk nog ru sr tt uk uz",
    "DEVANAGARI": "hi kok mr ne",
    "ETHIOPIC": "am ti",
    "GEORGIAN": "ka",
    "GREEK": "el grc",
    "GUJARATI": "gu",
    "GURMUKHI": "pa",
    "HANGUL": "ko",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KANNADA": "kn",
    "KATAKANA": "ja",
    "MALAYALAM": "ml",
    "MYANMAR": "my shn",
    "ORIYA": "or",
    "SINHALA": "si",
    "TAMIL": "ta",
    "TELUGU": "te",
    "THAI": "th",
}
_TONES = "Typed words work poorly in a language with tones: in Mandarin, about one in seven is taken for another."
_VOWELS = "eSpeak NG often leaves out the vowels that this language does not write. `earmark say` plays what it said."
_WEAKNESSES = dict.fromkeys(["cmn", "hak", "my", "shn", "th", "vi", "yue"], _TONES) | {"ar": _VOWELS, "he": _VOWELS}


def common_languages() -> dict[str, str]:
    """English names by code, with one entry for all of a language's accents."""
    by_code = defaultdict[str, list[Accent]](list)
    for accent in installed_accents():
        by_code[min((code for code in accent.serves if accent.code.startswith(code)), key=len)].append(accent)
    names = {code: own[0].name.partition(" (")[0] if own[1:] else own[0].name for code, own in by_code.items()}
    names.pop("cmn", None)  # which browsers and people call zh
    return names | {"zh": "Chinese (Mandarin)", "yue": "Chinese (Cantonese)"}


@dataclass(frozen=True)
class Language:
    """`accents` take turns, so one that comes twice speaks twice as often."""

    accents: tuple[str, ...]

    @staticmethod
    def named(name: str) -> Language:
        """From a code such as "de" or "pt_BR", or an English name. A region with no accent of its own is ignored."""
        known, key = defaultdict[str, list[str]](list), name.strip().lower().replace("_", "-")
        for accent in installed_accents():
            for own in {*accent.serves, accent.name.lower().partition(" (")[0]}:
                known[own].append(accent.code)
        codes = {accent.code for accent in installed_accents()}
        known |= {own: [code for code in accents.split() if code in codes] for own, accents in _CHOSEN.items()}
        if accents := known.get(key) or known.get(key.partition("-")[0]):
            return Language(tuple(accents))
        names = {accent.code: accent.name for accent in installed_accents()}
        nearest = dict.fromkeys(known[own][0] for own in difflib.get_close_matches(key, known, 4, 0.5) if known[own])
        hint = f" The nearest are {some_of([f'{code} ({names[code]})' for code in nearest])}." * bool(nearest)
        raise EarmarkError(f"eSpeak NG has no language {name!r}.{hint} `espeak-ng --voices` lists them all.")

    @property
    def code(self) -> str:
        return self.accents[0].partition("-")[0]

    @property
    def weakness(self) -> str | None:
        """Why its typed words are known to work badly."""
        return _WEAKNESSES.get(self.code)

    def check_script(self, text: str) -> None:
        for letter in unicodedata.normalize("NFKC", text):
            script = unicodedata.name(letter, "?").split()[0]
            if unicodedata.category(letter) not in ("Lu", "Ll", "Lo") or script == "LATIN":
                continue
            if self.code not in (readers := _READERS.get(script, "").split()):
                others = f"Choose one that can ({', '.join(readers)}), or spell" if readers else "Spell"
                raise EarmarkError(
                    f"'{text}': eSpeak NG cannot read '{letter}' in the language {self.code}. "
                    f"{others} the word as it sounds in letters that it knows, or record it."
                )
