"""`python -m pretraining WORK`: every stage in turn. Run it again, and it goes on where it stopped."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from earmark.speech.augment.distortion import Distorter
from earmark.speech.detection.detector import Detector
from earmark.speech.features.tdnn import TdnnEncoder
from earmark.speech.training.enrolment import COPIES, Enrolment
from pretraining.distil import STEPS, distil
from pretraining.export import encoder_of, save_detector, save_encoder
from pretraining.fit_correction import fit_correction
from pretraining.fit_detector import fit_detector, run_episodes
from pretraining.prepare import prepare
from pretraining.staging import Stage
from pretraining.store import load_folder
from pretraining.targets import make_targets
from pretraining.teacher import Teacher
from pretraining.words import cut_words, synthetic_words

_CUT_WORDS, _SYNTHETIC_WORDS, _EPISODES, _STOCK, _DETECTOR_STEPS = 1000, 500, 2400, 500, 10_000


def make_detector(work: Path, encoder: TdnnEncoder, share: float = 1.0) -> Detector:
    """From a `share` of the usual numbers of words, episodes and steps."""
    cut, made, episodes, stock = (round(share * count) for count in (_CUT_WORDS, _SYNTHETIC_WORDS, _EPISODES, _STOCK))
    utterances, rooms = load_folder(work / "training"), [each.powers() for each in load_folder(work / "noise")]
    talkers = [each.powers() for each in utterances[:stock]]
    distorter = Distorter.make(encoder.bank, talkers, rooms, stock, np.random.default_rng(0))
    enrolment = Enrolment(encoder, distorter, COPIES // 3, seed=0)
    words = cut_words(utterances, replace(enrolment, copies=1), cut) + synthetic_words(utterances, enrolment, made)
    trials = run_episodes(Stage(encoder, distorter, utterances), enrolment, words, episodes)
    return fit_detector(trials, round(share * _DETECTOR_STEPS))


def main(
    work: Annotated[Path, typer.Argument(help="A folder outside the checkout, with 15 GB free.")],
    steps: Annotated[int, typer.Option(help="Of distillation.")] = STEPS,
) -> None:
    """Make encoder.zip and detector.zip in WORK/weights, to be copied to src/earmark/speech/weights."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("pretraining").setLevel(logging.INFO)
    torch.set_flush_denormal(True)
    prepare(work / "clones", work)
    make_targets(work, Teacher.download())
    encoder = encoder_of(distil(work, steps))
    encoder.correction = fit_correction(encoder, load_folder(work / "training"))
    save_encoder(encoder, work / "weights" / "encoder.zip")
    save_detector(make_detector(work, encoder), work / "weights" / "detector.zip")


if __name__ == "__main__":
    typer.run(main)
