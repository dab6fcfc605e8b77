"""Draw the pictures in the docs from real runs.

python scripts/make_doc_images.py [DSPSPEECH_CORPUS]

Without the corpus, it draws only those that the HMM pages' own examples make.
"""

import re
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from earmark import studies
from earmark.report.convergence import convergence_report
from earmark.report.robustness import robustness_report
from earmark.report.sizes import teacher_student_report

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def save_figure(report, number, name):
    """A figure's first picture that a wide screen shows."""
    figure = re.findall(r"<figure>.*?</figure>", report.html(), re.DOTALL)[number]
    pictures = re.findall(r'<div class="(?:wide|any)"[^>]*>(<svg.*?</svg>)', figure, re.DOTALL)
    (IMAGES / name).write_text(pictures[0], encoding="utf-8")


def run_examples(page):
    """Keep the pictures that they save."""
    code = "".join(re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        exec(code, {"__name__": "builtins"})
        for picture in Path(folder).glob("*.png"):
            shutil.copy(picture, IMAGES)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    for page in "hmm.md", "statistics.md", "examples.md":
        run_examples(IMAGES.parent / page)
    if sys.argv[1:]:
        save_figure(teacher_student_report(studies.teacher_student()), 1, "bias-variance.svg")
        save_figure(convergence_report(studies.convergence()), 0, "convergence.svg")
        save_figure(robustness_report(studies.robustness(sys.argv[1])), 0, "storage.svg")
