"""How long `earmark train` takes for 60 and 1,280 takes, and for 20 typed phrases, and adding a word of three takes.

python benchmarks/enrolment_speed.py CORPUS

CORPUS has 20 words from 24 speakers, in files named SPEAKER_TAKE.wav.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from splits import new_voices, number_of, write_manifest
from timing import best_time

import earmark

THINGS = "garage door", "kitchen window", "washing machine", "oven", "bedroom blinds"


def command(*arguments):
    return lambda: subprocess.run([sys.executable, "-m", "earmark", *arguments], check=True, capture_output=True)


def main(corpus):
    many = new_voices(corpus)[0]
    few = [take for take in many if take.speaker == many[0].speaker and number_of(take) < 3]
    with tempfile.TemporaryDirectory() as folder:
        model, added = Path(folder, "words.earmark"), Path(folder, "added.earmark")
        typed = [f"--say={verb} the {thing}" for verb in ("open", "close", "start", "check") for thing in THINGS]
        seconds = best_time(command("train", *typed, "--language", "en", "-o", model))[0]
        print(f"earmark train, {len(typed)} typed phrases: {seconds:.2f} s")
        for takes in many, few:
            train = command("train", write_manifest(Path(folder, "takes.csv"), takes), "-o", model)
            print(f"earmark train, {len(takes):,} takes: {best_time(train)[0]:.2f} s")
        paths, loaded = [take.path for take in few[:3]], earmark.load(model)
        print(f"Recognizer.add, 3 takes: {best_time(lambda: loaded.add('new', paths))[0]:.2f} s")
        seconds = best_time(lambda: earmark.load(model).add("new", paths).save(added))[0]
        print(f"The same, with load and save: {seconds:.2f} s")
        print(f"earmark add, 3 takes: {best_time(command('add', model, 'new', *paths, '-o', added))[0]:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
