"""Finding the words in recordings that have only a transcript: embedded Baum-Welch from a flat start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from earmark.arrays import Floats, Ints, Singles
from earmark.audio import cepstra, files, spectrum
from earmark.audio.sound import RATE
from earmark.errors import EarmarkError
from earmark.hmm import trellis
from earmark.hmm.chain import Chain
from earmark.parallel import ordered_map
from earmark.progress import Progress
from earmark.speech.corpus import Take
from earmark.speech.discriminants import SharedGaussians
from earmark.speech.lexicon import PAUSE, Lexicon, evidence_of
from earmark.speech.limits import MOST_WORDS_IN_A_TRANSCRIPT

_ROUNDS = 20
_FRAMES_PER_STATE, _FEWEST_STATES, _MOST_STATES = 4, 4, 12
_SCALE = 0.2  # keeps the early alignments soft, so that they can still move
_LOUD_DB, _FLOOR = 30, 1e-4
_OVERLAP = (spectrum.FRAME - spectrum.HOP) / RATE  # with this, the cuts' frames are the whole recording's


@dataclass(frozen=True)
class _Utterance:
    features: Singles
    quietness: Singles  # from -1 at the peak to 1 at the noise
    words: list[int]


def cut_into_words(transcripts: Sequence[Take], progress: Progress) -> list[Take]:
    """A take for each word of each transcript. Cuts fall in the middle of pauses, so no sound is left over."""
    vocabulary = {word: n for n, word in enumerate(sorted({w for take in transcripts for w in take.word.split()}))}
    outcomes = list(ordered_map(partial(_hear, vocabulary), transcripts))
    if problems := [str(outcome) for outcome in outcomes if isinstance(outcome, EarmarkError)]:
        raise EarmarkError("\n".join(problems))
    utterances = [outcome for outcome in outcomes if isinstance(outcome, _Utterance)]
    usual = np.median([(each.quietness < 0).sum() / len(each.words) for each in utterances])
    tightest = min(len(each.features) // len(each.words) for each in utterances)
    states = min(int(np.clip(usual // _FRAMES_PER_STATE, _FEWEST_STATES, _MOST_STATES)), tightest)
    lexicon, gaussians = Lexicon(np.full(len(vocabulary), states)), None
    frames = np.concatenate([each.features for each in utterances]).astype(np.float64)
    for number in range(_ROUNDS):
        progress("Finding the words", number, _ROUNDS)
        sums = sum(ordered_map(partial(_expect, lexicon, gaussians), utterances), np.zeros(1))
        gaussians = SharedGaussians.from_sums(frames.T @ frames, sums[:, 1:], sums[:, :1])
    return [
        cut for take, each in zip(transcripts, utterances, strict=True) for cut in _cut(lexicon, gaussians, take, each)
    ]


def _hear(vocabulary: dict[str, int], take: Take) -> _Utterance | EarmarkError:
    try:
        powers, words = spectrum.mel_powers(files.read(take.path).at_rate(), 30, 7600.0), take.word.split()
    except EarmarkError as error:
        return error
    if len(words) > MOST_WORDS_IN_A_TRANSCRIPT:
        return EarmarkError(f"{take.path}: has {len(words)} words, and the limit is {MOST_WORDS_IN_A_TRANSCRIPT}.")
    if len(powers) < _FEWEST_STATES * len(words):
        return EarmarkError(f"{take.path}: is too short for its {len(words)} words.")
    powers = powers / (powers.mean(axis=1).max() + np.float32(1e-20)) + np.float32(_FLOOR)
    levels, coefficients = 10 * np.log10(powers.mean(axis=1)), cepstra.mfcc(powers)
    depth = float(np.clip(-np.quantile(levels, 0.05), 10, _LOUD_DB))
    quietness = np.clip(-3 * levels / depth - 2.2, -1, 1)
    coefficients -= coefficients[quietness <= max(quietness.min(), 0)].mean(axis=0)
    return _Utterance(cepstra.with_differences(coefficients), quietness, [vocabulary[word] for word in words])


def _graph(lexicon: Lexicon, gaussians: SharedGaussians | None, utterance: _Utterance) -> tuple[Chain, Ints, Floats]:
    """The words in order, each after an optional pause; each state's column; and the frames' scores."""
    columns = np.concatenate([*(lexicon.columns[word][:-1] for word in utterance.words), [PAUSE]])
    places, count = np.arange(len(columns)), len(columns)
    moves = np.eye(count) + np.eye(count, k=1) + np.diag(columns[1:-1] == PAUSE, 2)
    if gaussians is None:  # a flat start: every state alike, but for the pause's liking for quiet
        scores = np.zeros((len(utterance.features), lexicon.width))
        scores[:, PAUSE] = utterance.quietness
    else:
        scores = _SCALE * gaussians.scores(utterance.features).astype(np.float64)
    return Chain(np.where(places < 2, 1.0, 0.0), moves / 3, places >= count - 2), columns, scores


def _expect(lexicon: Lexicon, gaussians: SharedGaussians | None, utterance: _Utterance) -> Floats:
    """For each column, its expected number of frames and then their sum."""
    chain, columns, scores = _graph(lexicon, gaussians, utterance)
    shares = np.empty((len(scores), len(columns)))
    trellis.smooth(chain, evidence_of(scores, columns), np.array([0, len(scores)]), np.empty(1), shares)
    sums = np.zeros((lexicon.width, 1 + utterance.features.shape[1]))
    np.add.at(sums, columns, shares.T @ np.column_stack([np.ones(len(scores)), utterance.features]))
    return sums


def _cut(lexicon: Lexicon, gaussians: SharedGaussians | None, take: Take, utterance: _Utterance) -> list[Take]:
    chain, columns, scores = _graph(lexicon, gaussians, utterance)
    path = np.empty(len(scores), np.int64)
    trellis.best_paths(chain, evidence_of(scores, columns), np.array([0, len(scores)]), np.empty(1), path)
    pauses = np.flatnonzero(columns == PAUSE)[1:-1]
    middles = (np.searchsorted(path, pauses) + np.searchsorted(path, pauses, "right")) // 2
    cuts = (np.concatenate([[0], middles, [len(path)]]) * spectrum.FRAME_SECONDS).tolist()
    return [
        replace(take, word=word, span=(cuts[n], cuts[n + 1] + _OVERLAP), is_transcript=False, place=n)
        for n, word in enumerate(take.word.split())
    ]
