"""The second stage: what the student should give for each frame, computed once from the clean speech."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation, uniform_filter1d

from earmark.arrays import Array, Bools, Singles
from earmark.speech.augment.distortion import Distorter
from earmark.speech.features.mel import WHISPER_BANK
from earmark.speech.features.projection import moments, regularised, speech_directions
from pretraining.store import Utterance, load_utterances, save_rows, shards
from pretraining.student import DIMENSIONS
from pretraining.teacher import Teacher

_SAMPLE, _SAMPLE_FRAMES = 480, 280  # stretches from which the projection is fitted
_BATCH = 6
_LONGEST_CLOSURE = 6  # frames of 20 ms: a shorter silence is part of a word


def make_targets(work: Path, teacher: Teacher) -> None:
    """For each shard of `training`, write one of `targets`, with a row for every two frames of mel powers."""
    (folder := work / "targets").mkdir(exist_ok=True)
    if not (stored := work / "projection.npy").exists():
        np.save(stored, fit_projection(teacher, load_utterances(shards(work / "training")[0])))
    projection = np.load(stored)
    for path in shards(work / "training"):
        if not (folder / path.name).exists():
            save_rows(folder / path.name, targets_of(teacher, projection, load_utterances(path)))


def targets_of(teacher: Teacher, projection: Singles, utterances: Sequence[Utterance]) -> list[Array]:
    """Rows of a unit vector and a 1 for speech, and of zeros for a pause."""
    order, found = np.argsort([len(each.log_powers) for each in utterances]).tolist(), {}
    for first in range(0, len(order), _BATCH):
        clips = {number: utterances[number].powers() for number in order[first : first + _BATCH]}
        longest = max(map(len, clips.values()))
        frames = teacher.frames([np.pad(clip, ((0, longest - len(clip)), (0, 0))) for clip in clips.values()])
        for (number, clip), rows in zip(clips.items(), frames @ projection[:-1] + projection[-1], strict=True):
            directions, activity = rows[: len(clip) // 2, :-1], rows[: len(clip) // 2, -1]
            directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
            is_speech = _speech(activity)[:, None]
            found[number] = np.hstack([directions * is_speech, is_speech]).astype(np.float16)
    return [found[number] for number in range(len(utterances))]


def _speech(activity: Singles) -> Bools:
    is_speech = uniform_filter1d(activity, 3) > 0.5
    return np.asarray(binary_dilation(is_speech | binary_closing(is_speech, np.ones(_LONGEST_CLOSURE))))


def fit_projection(teacher: Teacher, utterances: Sequence[Utterance]) -> Singles:
    """An affine map from the teacher's frames to `DIMENSIONS` whitened numbers, and one more for voice activity."""
    rng = np.random.default_rng(0)
    long = [each.powers() for each in utterances if len(each.log_powers) >= _SAMPLE_FRAMES][:_SAMPLE]
    distorter = Distorter.make(WHISPER_BANK, long, [], len(long), rng)
    starts = [rng.integers(len(powers) - _SAMPLE_FRAMES + 1) for powers in long]
    clips = [distorter.levelled(powers[start:][:_SAMPLE_FRAMES]) for powers, start in zip(long, starts, strict=True)]
    voiced = (distorter.voice(clip, np.arange(float(_SAMPLE_FRAMES)), rng) for clip in clips)
    changed = [distorter.noisy(distorter.levelled(clip), rng.uniform(15, 40), rng) for clip in voiced]
    clean, distorted = (
        np.concatenate([teacher.frames(some[first : first + _BATCH]) for first in range(0, len(some), _BATCH)])
        for some in (clips, changed)
    )
    is_loud = np.array([_loud(powers)[start:][:_SAMPLE_FRAMES:2] for powers, start in zip(long, starts, strict=True)])
    # Loudness mislabels breaths and weak consonants. A regression on the teacher's frames keeps only what is regular.
    frames, labels = clean.reshape(-1, clean.shape[2]), is_loud.ravel()
    centred, scale = frames - frames.mean(axis=0), moments(clean[is_loud] - clean[is_loud].mean(axis=0))
    activity = np.linalg.solve(regularised(moments(centred), scale), centred.T @ labels / len(labels))
    activity = np.append(activity, labels.mean() - frames.mean(axis=0) @ activity)
    return np.column_stack([speech_directions(clean, distorted, is_loud, DIMENSIONS), activity]).astype(np.float32)


def _loud(powers: Singles) -> Bools:
    levels = uniform_filter1d(powers @ WHISPER_BANK.centres_hz**1.5, 3)
    background, peak = np.quantile(levels, [0.05, 0.97])
    return np.asarray(levels > max(peak / 3000, 4 * background))
