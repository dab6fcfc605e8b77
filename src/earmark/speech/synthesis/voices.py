"""The voices that say a typed word."""

import numpy as np

from earmark.speech.synthesis.espeak import Voice
from earmark.speech.synthesis.languages import Language

# Those that sound most like people.
VARIANTS = (
    *(f"m{n}" for n in range(1, 9)),
    *(f"f{n}" for n in range(1, 6)),
    *("klatt", "klatt2", "klatt3", "klatt4", "Andy", "Annie", "Alicia", "Andrea", "aunty", "belinda", "linda"),
    *("steph", "edward", "john", "max", "paul", "david", "michel", "quincy", "grandma", "grandpa", "shelby"),
)
ENDINGS = "..!?,"  # each gives another intonation
_SPEEDS, _PITCHES = (120, 190), (25, 75)


def random_voice(accent: str, variant: str, rng: np.random.Generator) -> Voice:
    """At a random speed and pitch."""
    return Voice(accent, variant, int(rng.integers(*_SPEEDS)), int(rng.integers(*_PITCHES)))


def speaker(number: int, language: Language) -> Voice:
    """Each `number` gives another voice, and always the same one."""
    accent, variant = language.accents[number % len(language.accents)], VARIANTS[7 * number % len(VARIANTS)]
    return random_voice(accent, variant, np.random.default_rng(number))._replace(ending=ENDINGS[number % len(ENDINGS)])
