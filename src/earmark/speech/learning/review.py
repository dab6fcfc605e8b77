"""What training has to say about a corpus: how well it should work, and which takes to listen to again."""

from dataclasses import replace

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.audio.endpoints import spoken_part
from earmark.audio.faults import CLIPPED
from earmark.speech.corpus import Take
from earmark.speech.learning.hearing import Heard
from earmark.speech.recipe import Clip, Lesson, Scorer
from earmark.speech.recipes.discrete import DiscreteRecipe
from earmark.speech.recipes.discrete.front_end import features_of
from earmark.speech.recipes.discrete.scorer import DiscreteScorer
from earmark.speech.rejection.evidence import Evidence
from earmark.speech.rejection.norms import Norms

_CLOSE = 0.2  # a rival within this share of a word's typical evidence is a near miss
_OFTEN = 0.25  # share of two words' held-out takes
_WRONG_WORD = 0.7  # nats a frame by which another word must win for a take to look mislabelled
_SMALL_CORPUS = 400  # takes; in a larger one, a model's own takes weigh too little to be learned by heart
_COMMON_FAULT = 0.3  # a fault in more takes than this is how the corpus was made


def confusable_words(evidence: Evidence, held_out: Lesson, norms: Norms) -> list[tuple[str, str]]:
    """Pairs that often came close on held-out takes, closest first."""
    true = np.take_along_axis(evidence.scores, held_out.labels[:, None], 1)
    close = np.zeros((held_out.word_count,) * 2)
    np.add.at(close, held_out.labels, (true - evidence.scores) / norms.gains[0, held_out.labels, None] < _CLOSE)
    takes = np.bincount(held_out.labels, minlength=held_out.word_count)
    shares = np.triu((close + close.T) / np.maximum(takes[:, None] + takes, 1), 1)
    pairs = sorted(np.argwhere(shares > _OFTEN).tolist(), key=lambda pair: -shares[pair[0], pair[1]])
    return [(held_out.words[first], held_out.words[second]) for first, second in pairs]


def suspect_takes(heard: Heard, scorer: Scorer) -> list[tuple[Take, str]]:
    lesson, suspects = heard.lesson(), []
    if lesson.word_count > 1:
        leads, rivals = _second_opinion(heard, scorer)
        for take in np.argsort(-leads)[: (leads > _WRONG_WORD).sum()].tolist():
            suspects.append((heard.takes[take], f"sounds more like '{lesson.words[rivals[take]]}'"))
    for fault in sorted({fault for faults in heard.faults for fault in faults}):
        faulty = [take for take, faults in zip(heard.takes, heard.faults, strict=True) if fault in faults]
        if fault == CLIPPED or len(faulty) <= _COMMON_FAULT * len(heard.takes):
            suspects += [(take, fault) for take in faulty]
    return suspects


def _second_opinion(heard: Heard, scorer: Scorer) -> tuple[Floats, Ints]:
    """For each take, the best word's lead over its own, a frame, and that word.

    A network learns a mislabelled take by heart, so this asks discrete models, and in a small corpus ones that
    have not heard the take.
    """
    lesson = heard.lesson()
    if not isinstance(scorer, DiscreteScorer):
        lesson = replace(
            lesson,
            clips=[Clip(features_of(clip.frames[spoken_part(clip.frames) or slice(0, 1)])) for clip in lesson.clips],
        )
    if len(lesson.clips) > _SMALL_CORPUS:
        judge = scorer if isinstance(scorer, DiscreteScorer) else DiscreteRecipe().train(lesson)
        scores = judge.judge_all(lesson.clips).scores
    else:
        scores, several = (
            np.zeros((len(lesson.clips), lesson.word_count)),
            np.bincount(lesson.labels)[lesson.labels] > 2,
        )
        for fold in range(3):
            if (unheard := several & (heard.take_numbers % 3 == fold)).any():
                scores[unheard] = (
                    DiscreteRecipe().train(lesson.select(~unheard)).judge(lesson.select(unheard).clips).scores
                )
    leads = scores.max(axis=1) - np.take_along_axis(scores, lesson.labels[:, None], 1)[:, 0]
    return leads / [len(clip.frames) for clip in lesson.clips], scores.argmax(axis=1)
