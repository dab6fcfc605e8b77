import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import earmark
from earmark import EarmarkError, parallel, studies
from earmark.cli.demo import CORPUS
from earmark.progress import quietly
from earmark.report.sizes import sizes_report
from earmark.speech.corpus import read_corpus
from earmark.speech.features.mel import WHISPER_BANK
from earmark.studies import claims, teacher
from earmark.studies.noise import noisy_clips
from earmark.studies.robustness import Robustness, Setting
from earmark.studies.symbol_text import read_sequences


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_students_find_the_teachers_size_and_matrices():
    study = studies.teacher_student(sizes=range(1, 7), train_length=2000, test_length=5000)
    assert study.recommended == 4
    assert study.curves.parameters[3] == 4 * 3 + 4 * 4
    np.testing.assert_allclose(study.student.emissionprob_, study.teacher.emissionprob_, atol=0.07)
    assert {role.follows for role in study.roles if role.is_copy} == {0, 1, 2, 3}
    assert sum(role.share for role in study.roles) == pytest.approx(1)


def test_a_study_is_the_same_on_any_number_of_threads():
    def curves(threads):
        parallel.set_threads(threads)
        return studies.teacher_student(sizes=[2], test_length=500, runs=2, seed=3).curves.test

    np.testing.assert_array_equal(curves(1), curves(3))


def test_distance_ignores_the_order_of_states():
    model = studies.default_teacher()
    assert teacher.distance(teacher.reordered(model, np.array([2, 0, 3, 1])), model) == 0


def test_a_teacher_from_a_file(run, tmp_path):
    given = {"transmat": [[0.9, 0.1], [0.1, 0.9]], "emissionprob": [[0.9, 0.1, 0], [0, 0.1, 0.9]]}
    (path := tmp_path / "teacher.json").write_text(json.dumps(given))
    status, out, _ = run("study", "teacher-student", "--teacher", path, "--states", "1-3", "-o", tmp_path / "r.html")
    assert (status, out.partition(".")[0]) == (0, "Recommended number of states: 2")
    assert len(sheet(tmp_path / "r-curves.csv")) == 4 * 5
    path.write_text(json.dumps(given | {"transmat": [[0.9, 0.2], [0.1, 0.9]]}))
    with pytest.raises(EarmarkError, match=r"teacher.json.*transmat_\[0\] must sum to 1"):
        studies.read_teacher(path)


def test_own_sequences_and_sentences_that_follow_the_results(tmp_path):
    symbols = studies.default_teacher().sample(5000, 0)[0][:, 0]
    (path := tmp_path / "dna.txt").write_text("".join("ACGTN"[symbol] for symbol in symbols))
    assert studies.size_curves(path, range(2, 7)).recommended == 4
    assert "no overfitting shows" in " ".join(sizes_report(studies.size_curves(path, [1, 2])).findings)


@pytest.mark.parametrize(
    "text",
    [
        "['a', 'b', 'b', 'a']\n['b', 'a']\n['b']",
        '[["a","b","b","a"],["b","a"],["b"]]',
        "Log\n[a b b\n a]\n[b a]\n[b]",
        "a b b a\nb a\nb",
        "a,b,b,a\r\n\r\nb;a;\r\nb",
        "abba\nba\nb",
        "# days\nMy weather log\na\tb\tb\ta\nb a\nb",
    ],
)
def test_sequence_text_reads_the_same_however_it_is_typed(tmp_path, text):
    (path := tmp_path / "s.txt").write_text(text, encoding="utf-8-sig")
    sequences, alphabet = read_sequences(path)
    assert ([part.ravel().tolist() for part in sequences], alphabet) == ([[0, 1, 1, 0], [1, 0], [1]], ["a", "b"])


@pytest.mark.parametrize("text", ["[0, 1, 2, 1]", "[0 1 2 1]", "(0, 1, 2, 1)", "X = array([0., 1., 2., 1.])"])
def test_a_printed_list_of_numbers_is_a_sequence(tmp_path, text):
    (path := tmp_path / "s.txt").write_text(text)
    sequences, alphabet = read_sequences(path)
    assert ([part.ravel().tolist() for part in sequences], alphabet) == ([[0, 1, 2, 1]], ["0", "1", "2"])


def test_brackets_may_be_symbols_and_a_shortened_list_is_refused(tmp_path):
    (path := tmp_path / "s.txt").write_text("((..))\n(.)..\n")
    assert read_sequences(path)[1] == ["(", ")", "."]
    path.write_text("[0 1 2 ... 1 0 0]")
    with pytest.raises(earmark.EarmarkError, match="cut short"):
        read_sequences(path)


def test_one_symbol_a_line_is_one_sequence(tmp_path):
    (path := tmp_path / "s.txt").write_text("weather\nsun\nRain\nrain\nsun\nsun\n")
    assert [part.ravel().tolist() for part in read_sequences(path)[0]] == [[1, 0, 0, 1, 1]]


def test_more_data_ends_nearer_the_teacher_and_zero_stays_zero(run, tmp_path):
    study = studies.convergence(lengths=[100, 10_000], repeats=2, iterations=15)
    assert max(r.distance for r in study.select(10_000, "teacher")) < min(
        r.distance for r in study.select(100, "teacher")
    )
    assert not study.from_zero.any()
    assert study.from_small[-1] > 0.005
    status, out, _ = run("study", "convergence", "--lengths", 200, "--iterations", 5, "-o", tmp_path / "r.html")
    assert status == 0
    assert "stayed exactly zero" in out


@pytest.mark.parametrize(("slope", "verdict"), [(1, "holds"), (-1, "contradicted"), (0, "undecided")])
def test_verdicts_follow_the_data(slope, verdict):
    rng, right = np.random.default_rng(0), np.ones(200, bool)

    def setting(states):
        values = slope * states + rng.normal(0, 1, 200)
        return Setting(states, 32, states, values, values, values, right, right)

    study = Robustness(("a", "b"), [setting(n) for n in (14, 20, 24)], np.arange(200) % 2, None, "", 0, 20, 0)
    verdicts = {claim.statement: claim.verdict for claim in claims.judge_claims(study)}
    assert verdicts["The margin grows with N"] == verdict
    assert verdicts["The rate is flat for N from 14 to 24"] == "holds"
    assert verdicts["The margin grows with M"] == "not tested"


def test_a_sweep_reports_what_the_trained_model_does(discrete):
    usual = studies.robustness(CORPUS / "train", CORPUS / "test", [10], [16]).usual
    answers = [trial.answer for trial in earmark.evaluate(discrete, CORPUS / "test").trials]
    np.testing.assert_allclose(usual.margin, [answer.margin for answer in answers], rtol=1e-5)
    np.testing.assert_allclose(usual.best, [answer.scores[answer.best] for answer in answers], rtol=1e-5)


def test_words_stay_text_in_pages_and_sheets(run, tmp_path):
    names = {"stop": "<b>", "music": "=1+1", "gracias": "$شكرا$", "你好": "你好"}
    takes = [take for take in read_corpus(CORPUS / "train") if take.word in names]
    with (manifest := tmp_path / "words.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("path", "word", "speaker"), *((t.path, names[t.word], t.speaker) for t in takes)])
    assert (
        run("study", "robustness", manifest, "--states", 12, "--symbols", 16, "--grid", "-o", tmp_path / "r.html")[0]
        == 0
    )
    assert run("evaluate", manifest, "--folds", 2, "--recipe", "discrete", "--report", tmp_path / "e.html")[0] == 0
    for page, figures in ("r.html", 5), ("e.html", 11):
        html = (tmp_path / page).read_text(encoding="utf-8")
        assert "<b>" not in html
        assert "&lt;b&gt;</text>" in html
        assert "$شكرا$</text>" in html
        assert html.count("<figure>") >= figures
    assert {row["word"] for row in sheet(tmp_path / "r-words.csv")} == {"<b>", "'=1+1", "$شكرا$", "你好"}
    assert len(sheet(tmp_path / "r-settings.csv")) == 4


def test_too_few_takes_for_a_split_says_how_many_are_needed(tmp_path):
    for word in "stop", "music":
        shutil.copy(CORPUS / "test" / word / "m4_0.ogg", tmp_path / f"{word}_1.ogg")
    with pytest.raises(EarmarkError, match="at least 2 takes of a word, and the corpus has 1"):
        studies.robustness(tmp_path)


def test_tuning_keeps_within_its_size():
    model = earmark.train(CORPUS / "train", "discrete", tune=True, max_size=12_000)
    assert len(model.to_bytes()) <= 12_000
    assert earmark.evaluate(model, CORPUS / "test").accuracy > 0.9
    with pytest.raises(EarmarkError, match="at least"):
        earmark.train(CORPUS / "train", "discrete", tune=True, max_size=3000)


def test_words_on_different_codebooks_are_compared_fairly(discrete, tmp_path):
    fine = earmark.train(CORPUS / "train", "discrete", symbols=128)
    mixed = replace(
        discrete, acoustic=replace(discrete.acoustic, words=[*discrete.acoustic.words[:3], *fine.acoustic.words[3:]])
    )
    mixed.save(tmp_path / "model")
    assert earmark.evaluate(earmark.load(tmp_path / "model"), CORPUS / "test").accuracy == 1


def test_the_noise_test_hears_no_more_than_the_model_does():
    [[clip]] = noisy_clips(read_corpus(CORPUS / "test")[:1], WHISPER_BANK, 8000, [0], 0, quietly)
    powers = clip.powers.mean(axis=0)
    assert powers[WHISPER_BANK.centres_hz > 4500].max() < 1e-4 * powers[WHISPER_BANK.centres_hz < 3500].min()
