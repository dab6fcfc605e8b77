"""Reports in real browsers, on a phone and on a desk, for one word and for hundreds."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import earmark
from earmark import studies
from earmark.cli.demo import CORPUS
from earmark.report.convergence import convergence_report
from earmark.report.drawing import as_label
from earmark.report.evaluation import evaluation_report
from earmark.report.robustness import robustness_report
from earmark.report.sizes import teacher_student_report
from earmark.speech.corpus import read_corpus
from earmark.speech.evaluation import Trial
from earmark.studies.diagnosis import diagnose

from .browsers import PROGRAMS, launch_plain, require

SCREENS = [
    ("chromium", 390, "dark", "rgb(20, 20, 20)"),
    ("chromium", 1400, "light", "rgb(255, 255, 255)"),
    ("firefox", 390, "light", "rgb(255, 255, 255)"),
]
NAMES = {
    "stop": "please turn off all the lights in the kitchen and in the hall, " * 2,
    "music": "把客厅和厨房里所有的灯都关掉",
    "gracias": "شكرا جزيلا لك",
    "Fenster": "Donaudampfschifffahrtsgesellschaftskapitänsmützenhalterung",
}
TAKES = [replace(take, word=NAMES.get(take.word, take.word)) for take in read_corpus(CORPUS / "train")]
# The size on the screen of each text in a chart that shows, and whether it lies within its picture.
TEXTS = """[...document.querySelectorAll('svg text')].filter(text => text.checkVisibility()).map(text => {
    const [own, frame] = [text, text.ownerSVGElement].map(each => each.getBoundingClientRect());
    const scale = frame.width / text.ownerSVGElement.viewBox.baseVal.width;
    const isWhole = own.left > frame.left - 2 && own.right < frame.right + 2 && own.bottom < frame.bottom + 2;
    return [text.textContent, scale * parseFloat(getComputedStyle(text).fontSize), isWhole];
})"""


def some_words():
    return evaluation_report(diagnose(earmark.cross_validate(TAKES, 2, "discrete")))


def one_word():
    model = earmark.train([take for take in TAKES if take.word == "lights on"], "discrete")
    return evaluation_report(diagnose(earmark.evaluate(model, CORPUS / "test")))


def many_words():
    """A real diagnosis, with its takes dealt out among 300 words that are all confused."""
    real, words = diagnose(earmark.cross_validate(TAKES[:24], 2, "discrete")), [f"word {n}" for n in range(300)]
    trials = []
    for number in range(900):
        trial, said, heard = real.evaluation.trials[number % 24], words[number % 300], words[number * 7 % 293]
        answer = replace(trial.answer, best=heard, scores={said: 0.0, "other": number % 9 - 4.0})
        trials.append(Trial(replace(trial.take, word=said), answer, trial.model))
    return evaluation_report(replace(real, evaluation=earmark.Evaluation(tuple(words), trials)))


def robustness():
    return robustness_report(studies.robustness(TAKES, None, [12, 16, 24, 32], [16, 24, 64, 128]))


def sizes():
    return teacher_student_report(studies.teacher_student(test_length=1000, runs=2))


def convergence():
    return convergence_report(studies.convergence(repeats=2, iterations=20, test_length=1000))


@pytest.mark.parametrize("make", [some_words, one_word, many_words, robustness, sizes, convergence])
def test_a_report_can_be_read_on_any_screen(make, tmp_path):
    require(*PROGRAMS.values())
    page_file, *sheets = make().write(tmp_path / "report.html")
    assert not any(re.search(r"\bnan\b", sheet.read_text("utf-8")) for sheet in sheets)
    with sync_playwright() as playwright:
        for name, width, scheme, background in SCREENS:
            page = launch_plain(playwright, name).new_page()
            page.goto(page_file.as_uri())
            assert not re.search(r"\bnan\b", page.locator("body").text_content())
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate("getComputedStyle(document.body).backgroundColor") == background
            assert len(texts := page.evaluate(TEXTS)) > 20
            assert [text for text, pixels, is_whole in texts if pixels < 10 or not is_whole] == []


def test_a_long_label_keeps_both_of_its_ends():
    assert list(map(as_label, ["lights on", "turn the kitchen lights off"])) == ["lights on", "turn th…ghts off"]


def test_cross_validation_holds_out_other_speech_with_its_speaker_and_tests_on_it():
    takes = [replace(take, word="_other_") if take.word == "lights on" else take for take in TAKES]
    result = earmark.cross_validate(takes, 3, "discrete")
    model_of = {trial.take.speaker: trial.model for trial in result.trials}
    assert (len(result.trials), len({trial.take for trial in result.others})) == (60, 12)
    assert all(trial.model is model_of[trial.take.speaker] for trial in result.others)
