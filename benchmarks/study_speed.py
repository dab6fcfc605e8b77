"""Time the robustness study beside the same sweep with hmmlearn, and measure what tuning gains on new speakers.

python benchmarks/study_speed.py CORPUS
"""

import sys
import time

import classic_peer
import numpy as np
from splits import new_voices
from timing import best_time, machine

import earmark
from earmark import studies


def peer_sweep(train, test, pairs):
    """Features are made once. Every test take is scored clean and in noise, as in the study."""
    clips, clean = ([classic_peer.features(take.path) for take in part] for part in (train, test))
    noisy, rates = [classic_peer.features(take.path, noise_db=20) for take in test], []
    for states, symbols in pairs:
        model = classic_peer.fit(
            [classic_peer.stretched(c, states) for c in clips], [t.word for t in train], states, symbols
        )
        heard = [classic_peer.best_word(model, clip) for clip in clean + noisy]
        rates.append(np.mean([word == take.word for word, take in zip(heard, test, strict=False)]))
    return rates


def main(corpus):
    train, test = new_voices(corpus)
    ours, study = best_time(lambda: studies.robustness(train, test), at_least=1)
    began = time.perf_counter()
    rates = peer_sweep(train, test, [(each.states, each.symbols) for each in study.settings])
    theirs = time.perf_counter() - began
    print(f"{machine()}. {len(rates)} settings, {len(train):,} training and {len(test):,} test takes.")
    print(f"earmark {ours:.1f} s, hmmlearn {theirs:.1f} s: {theirs / ours:.1f} times.")
    print(f"Mean rate: earmark {np.mean([each.rate for each in study.settings]):.1%}, hmmlearn {np.mean(rates):.1%}.\n")
    print("| Options | Wrong, over three folds | Largest file, bytes | Seconds to train |\n|---|---|---|---|")
    for options in {}, {"tune": True}, {"tune": True, "max_size": 56_000}, {"tune": True, "max_size": 25_000}:
        outcomes = []
        for train, test in (new_voices(corpus, fold) for fold in range(3)):
            began = time.perf_counter()
            model = earmark.train(train, "discrete", **options)
            outcomes.append(
                (time.perf_counter() - began, 1 - earmark.evaluate(model, test).accuracy, len(model.to_bytes()))
            )
        seconds, wrong, size = np.transpose(outcomes)
        print(f"| {options or 'default'} | {wrong.mean():.1%} | {size.max():,.0f} | {seconds.mean():.1f} |")


if __name__ == "__main__":
    main(sys.argv[1])
