"""Draw the pictures in the docs from real runs.

python scripts/make_doc_images.py DSPSPEECH_CORPUS
"""

import re
import sys
from pathlib import Path

import numpy as np

from earmark import studies
from earmark.hmm import GaussianHMM, plots
from earmark.report.convergence import convergence_report
from earmark.report.robustness import robustness_report
from earmark.report.sizes import teacher_student_report

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save_figure(report, number, name):
    """A figure's first picture that a wide screen shows."""
    figure = re.findall(r"<figure>.*?</figure>", report.html(), re.DOTALL)[number]
    pictures = re.findall(r'<div class="(?:wide|any)"[^>]*>(<svg.*?</svg>)', figure, re.DOTALL)
    (IMAGES / name).write_text(pictures[0], encoding="utf-8")


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    save_figure(teacher_student_report(studies.teacher_student()), 1, "bias-variance.svg")
    save_figure(convergence_report(studies.convergence()), 0, "convergence.svg")
    save_figure(robustness_report(studies.robustness(sys.argv[1])), 0, "storage.svg")
    X = np.random.default_rng(0).normal(np.repeat([0, 5, 0, -5, 5, -5], 100))[:, None]
    plots.decoding(GaussianHMM(3, random_state=0).fit(X), X).savefig(IMAGES / "decoding.png", dpi=90)
