"""Takes of single words for fitting the detector: cut from transcribed speech, or synthetic."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Singles, pick
from earmark.parallel import ordered_map
from earmark.speech.acoustic.prototypes import Prototypes
from earmark.speech.features.clip import PADDING, Clip, EncodedClip
from earmark.speech.synthesis.espeak import phonemes, speak
from earmark.speech.synthesis.voices import ENDINGS, VARIANTS, random_voice
from earmark.speech.training.enrolment import Enrolment, total
from pretraining import synthetic
from pretraining.store import Utterance

_FEWEST_TAKES, _MOST_TAKES = 6, 24
_SHORTEST_SPELLING = 4  # letters, in a script with spaces
_FEWEST_FRAMES = 28  # of mel powers: a shorter word has lost too much to its neighbours
_WORST_DROPPED = 0.2  # the share of a word's cuts that fit worst, and may be wrong
_SYNTHETIC_TAKES = 5  # in the owner's voice, and again in others


@dataclass(frozen=True, eq=False)
class Word:
    """`takes` are mel powers. A vocabulary is drawn from words of one `group`, and `twins` are other words like it."""

    text: str
    group: str
    takes: Sequence[Singles]
    twins: Sequence[Singles] = ()


def cut_words(utterances: Sequence[Utterance], enrolment: Enrolment, count: int) -> list[Word]:
    """Up to `count` words that recur in the transcripts, each from several utterances.

    A word is found by forced alignment: first with its synthetic takes, and then with the cuts that those gave.
    """
    said_in = defaultdict(list)
    for each in utterances:
        if (voice := synthetic.voice_of(each.label)) and each.label.path != synthetic.PATH:
            for word in synthetic.terms_of(each.label, _SHORTEST_SPELLING):
                said_in[voice, word].append(each)
    common = [key for key, own in said_in.items() if len(own) >= _FEWEST_TAKES]

    def cut(number: int) -> Word:
        (voice, text), rng = common[number], np.random.default_rng(number)
        sources = [each.powers() for each in said_in[voice, text][:_MOST_TAKES]]
        encoded = [EncodedClip.of(Clip(powers, slice(None)), enrolment.encoder) for powers in sources]
        takes = [_said(text, voice, pick(VARIANTS, rng), enrolment, rng) for _ in range(2)]
        for _ in range(2):
            statistics, scatter = total(enrolment.word([Clip(take, slice(None)) for take in takes]))
            matches = Prototypes(enrolment.encoder, [statistics], scatter).match_encoded(encoded)
            least = np.quantile([match.similarities.mean() for match in matches], _WORST_DROPPED)
            takes = [
                clip.powers[max(match.start * clip.stride - 2, PADDING) : match.stop * clip.stride + 2]
                for clip, match in zip(encoded, matches, strict=True)
                if match.similarities.mean() >= least
            ]
            takes = [take for take in takes if len(take)]
        return Word(text, voice, [take for take in takes if len(take) >= _FEWEST_FRAMES])

    chosen = np.random.default_rng(0).permutation(len(common))[:count].tolist()
    return [word for word in ordered_map(cut, chosen) if len(word.takes) >= _FEWEST_TAKES - 1]


def synthetic_words(utterances: Sequence[Utterance], enrolment: Enrolment, count: int) -> list[Word]:
    """Words and pairs of words. The first takes of each are in one voice, as are its twins, a letter apart."""
    labels = [
        each.label for each in utterances if synthetic.voice_of(each.label) and len(synthetic.words_of(each.label)) > 1
    ]

    def make(number: int) -> Word:
        rng = np.random.default_rng(number)
        words, owner = synthetic.words_of(label := pick(labels, rng)), pick(VARIANTS, rng)
        voice, start = str(synthetic.voice_of(label)), int(rng.integers(len(words) - 1))
        is_pair = (len(words[start]) < _SHORTEST_SPELLING and voice not in synthetic.UNSPACED) or rng.random() < 0.15
        text, letters = " ".join(words[start : start + 1 + is_pair]), "".join(words)
        variants = [owner] * _SYNTHETIC_TAKES + [pick(VARIANTS, rng) for _ in range(_SYNTHETIC_TAKES - 2)]
        twins = [text[:place] + pick(letters, rng) + text[place + 1 :] for place in rng.integers(len(text), size=2)]
        twins = [twin for twin in twins if phonemes(twin, voice) != phonemes(text, voice)]
        takes = [_said(text, voice, variant, enrolment, rng) for variant in variants]
        return Word(text, synthetic.PATH, takes, [_said(twin, voice, owner, enrolment, rng) for twin in twins])

    return list({word.text: word for word in ordered_map(make, range(count))}.values())


def _said(text: str, voice: str, variant: str, enrolment: Enrolment, rng: np.random.Generator) -> Singles:
    sound = speak(text + pick(ENDINGS, rng), random_voice(voice, variant, rng))
    powers = enrolment.encoder.bank.powers(np.pad(sound.at_rate(), 400))
    audible = np.flatnonzero(powers.sum(axis=1) >= 1e-5 * powers.sum(axis=1).max())
    return powers[audible[0] : audible[-1] + 1]
