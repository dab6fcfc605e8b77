"""Write the demo's synthetic speech into the package. Needs the espeak-ng program."""

import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import soundfile
import soxr

CORPUS = Path(__file__).parents[1] / "src" / "earmark" / "demo_corpus"
RATE = 16_000
WORDS = {  # the folder's name: espeak-ng's language, and what it reads
    "lights on": ("en", "lights on"),
    "music": ("en", "music"),
    "stop": ("en", "stop"),
    "gracias": ("es", "gracias"),
    "Fenster": ("de", "Fenster"),
    "你好": ("cmn-latn-pinyin", "ni3 hao3"),
}
PARTS = {"train": (["m1", "m2", "m3", "f1", "f2", "f4"], 2), "test": (["m4", "f3"], 1)}  # voices, takes of each word
NOTE = """\
Synthetic speech: no person spoke these. `scripts/make_demo_corpus.py` made them with espeak-ng,
at random speeds and pitches, over faint white noise. A file is named after its espeak-ng voice.
"""


def speak(language, text, voice, rng):
    settings = ["-v", f"{language}+{voice}", "-s", str(rng.integers(130, 190)), "-p", str(rng.integers(35, 65))]
    wave = subprocess.run(["espeak-ng", *settings, "--stdout", text], capture_output=True, check=True).stdout
    samples, rate = soundfile.read(io.BytesIO(wave))
    samples = np.pad(soxr.resample(samples, rate, RATE), (rng.integers(RATE // 10, RATE // 3), 0))
    return samples * rng.uniform(0.3, 0.8) + rng.normal(0, 0.001, len(samples))


def main():
    rng = np.random.default_rng(0)
    shutil.rmtree(CORPUS, ignore_errors=True)
    for part, (voices, takes) in PARTS.items():
        for word, (language, text) in WORDS.items():
            (folder := CORPUS / part / word).mkdir(parents=True)
            for voice in voices:
                for take in range(takes):
                    samples = speak(language, text, voice, rng)
                    soundfile.write(folder / f"{voice}_{take}.ogg", samples, RATE, "OPUS", compression_level=0.92)
    (CORPUS / "README.txt").write_text(NOTE, encoding="utf-8")


if __name__ == "__main__":
    main()
