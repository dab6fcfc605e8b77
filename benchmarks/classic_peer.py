"""The discrete recipe as one would build it from librosa, scikit-learn and hmmlearn.

python benchmarks/classic_peer.py train CORPUS.csv MODEL
python benchmarks/classic_peer.py recognize MODEL FILE...
"""

import csv
import pickle
import sys
from pathlib import Path

import librosa
import numpy as np
from hmmlearn.hmm import CategoricalHMM
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


def features(path, states=20, noise_db=None):
    samples, rate = librosa.load(path, sr=16_000)
    if noise_db is not None:
        samples = samples + np.random.default_rng(0).normal(0, samples.std() * 10 ** (-noise_db / 20), len(samples))
    samples = librosa.effects.trim(samples, top_db=30, frame_length=400, hop_length=160)[0]
    samples = librosa.effects.preemphasis(samples)
    mel = librosa.feature.melspectrogram(y=samples, sr=rate, n_fft=512, win_length=400, hop_length=160, n_mels=30)
    cepstra = librosa.feature.mfcc(S=librosa.power_to_db(mel, ref=np.max, top_db=50), n_mfcc=13)
    cepstra[1:] -= 0.6 * cepstra[1:].mean(axis=1, keepdims=True)
    slopes = librosa.feature.delta(cepstra, width=5, mode="nearest")
    return stretched(np.vstack([cepstra, slopes, librosa.feature.delta(slopes, width=5, mode="nearest")]).T, states)


def stretched(frames, length):
    return frames if len(frames) >= length else frames[np.arange(length) * len(frames) // length]


def word_model(symbols, alignments, states, alphabet):
    """Viterbi alignment from the given start, and the model that it ends with."""
    model = CategoricalHMM(states, n_features=alphabet, init_params="", params="te", implementation="scaling")
    model.set_params(emissionprob_prior=1 + 2 / alphabet, transmat_prior=2.0, n_iter=50)
    frames, lengths, path = np.concatenate(symbols)[:, None], list(map(len, symbols)), np.concatenate(alignments)
    model.tol, stay = 1e-3 * len(frames), max(1 - states / np.mean(lengths), 0.1)
    model.startprob_, model.transmat_ = np.eye(states)[0], stay * np.eye(states) + (1 - stay) * np.eye(states, k=1)
    model.transmat_[-1, -1] = 1
    for _ in range(3):
        counts = np.full((states, alphabet), 2 / alphabet)
        np.add.at(counts, (path, frames[:, 0]), 1)
        model.emissionprob_ = counts / counts.sum(axis=1, keepdims=True)
        path = model.predict(frames, lengths)
    return model, frames, lengths, np.split(path, np.cumsum(lengths)[:-1])


def fit(clips, labels, states=20, alphabet=32):
    takes = {word: [c for c, label in zip(clips, labels, strict=True) if label == word] for word in sorted(set(labels))}
    alignments = {word: [np.arange(len(c)) * states // len(c) for c in own] for word, own in takes.items()}
    frames, models = np.concatenate([clip for own in takes.values() for clip in own]), {}
    for last_round in False, True:
        classes = np.concatenate([n * states + path for n, own in enumerate(alignments.values()) for path in own])
        transform = LinearDiscriminantAnalysis(solver="eigen", n_components=20).fit(frames, classes)
        chosen = np.random.default_rng(0).permutation(len(frames))[: 300 * alphabet]
        codebook = KMeans(alphabet, n_init=1, tol=1e-3, random_state=0).fit(transform.transform(frames[chosen]))
        for word, own in takes.items():
            symbols = codebook.predict(transform.transform(np.concatenate(own)))
            symbols = np.split(symbols, np.cumsum([len(clip) for clip in own])[:-1])
            model, joined, lengths, alignments[word] = word_model(symbols, alignments[word], states, alphabet)
            models[word] = model.fit(joined, lengths) if last_round else model
    return transform, codebook, models


def best_word(model, frames):
    transform, codebook, words = model
    symbols = codebook.predict(transform.transform(frames))[:, None]
    return max(words, key=lambda word: words[word].score(symbols))


def train(manifest):
    with Path(manifest).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return fit([features(row["path"]) for row in rows], [row["word"] for row in rows])


def recognize(model, paths):
    return [best_word(model, features(path)) for path in paths]


if __name__ == "__main__":
    if sys.argv[1] == "train":
        Path(sys.argv[3]).write_bytes(pickle.dumps(train(sys.argv[2])))
    else:
        print(*recognize(pickle.loads(Path(sys.argv[2]).read_bytes()), sys.argv[3:]), sep="\n")
