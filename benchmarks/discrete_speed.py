"""Time the discrete recipe beside the same one built from librosa, scikit-learn and hmmlearn, from files to answers.

python benchmarks/discrete_speed.py CORPUS
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import classic_peer
from splits import new_voices, write_manifest
from timing import best_time, machine

import earmark


def command(*arguments):
    return lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def compare(job, ours, theirs):
    (our_time, our_result), (their_time, their_result) = best_time(ours), best_time(theirs, at_least=2)
    print(f"| {job} | {our_time:.3g} | {their_time:.3g} | {their_time / our_time:.1f} |", flush=True)
    return our_result, their_result


def main(corpus, folder):
    train, test = new_voices(corpus)
    manifest, paths = write_manifest(folder / "train.csv", train), [take.path for take in test]
    print(f"{machine()}. Seconds.\n\n| Job | earmark | Peer | Ratio |\n|---|---|---|---|")
    model, peer = compare(
        f"Train on {len(train):,} clips",
        lambda: earmark.train(manifest, "discrete"),
        lambda: classic_peer.train(manifest),
    )
    answers = compare(
        f"Recognise {len(test):,} clips",
        lambda: [answer.best for answer in model.recognize_files(paths)],
        lambda: classic_peer.recognize(peer, paths),
    )
    compare("Recognise one clip", lambda: model.recognize(paths[0]), lambda: classic_peer.recognize(peer, paths[:1]))
    ours, theirs = folder / "words.earmark", folder / "words.pickle"
    compare(
        "Train, as a command",
        command("-m", "earmark", "train", manifest, "-o", ours, "--recipe", "discrete"),
        command(classic_peer.__file__, "train", manifest, theirs),
    )
    for job, files in (f"{len(test):,} clips", paths), ("one clip", paths[:1]):
        compare(
            f"Recognise {job}, as a command",
            command("-m", "earmark", "recognize", ours, *files, "--json"),
            command(classic_peer.__file__, "recognize", theirs, *files),
        )
    wrong = [sum(word != take.word for word, take in zip(words, test, strict=True)) / len(test) for words in answers]
    print(f"\nWrong: earmark {wrong[0]:.1%}, the peer {wrong[1]:.1%}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
