"""Every stage of pretraining, in miniature: the demo's words as a corpus, and a teacher with random weights."""

import shutil
import subprocess
from functools import partial

import numpy as np
import pytest
import soundfile

from earmark.audio import files
from earmark.cli.demo import CORPUS
from earmark.speech.detection.evidence import evidence_of
from earmark.speech.features.tdnn import load_encoder, shipped_encoder

torch = pytest.importorskip("torch", reason="needs the 'pretraining' extra")
transformers = pytest.importorskip("transformers", reason="needs the 'pretraining' extra")
pytestmark = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs eSpeak NG")

from pretraining import distil, prepare, sources, store, student, targets  # noqa: E402
from pretraining.__main__ import make_detector  # noqa: E402
from pretraining.export import encoder_of, save_encoder  # noqa: E402
from pretraining.fit_correction import fit_correction  # noqa: E402
from pretraining.teacher import Teacher  # noqa: E402

WORDS = ["gracias", "music", "stop", "Fenster"]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """A repository laid out as Common Voice is, taken through the first two stages."""
    work, rng, rows = tmp_path_factory.mktemp("work"), np.random.default_rng(0), ["client_id\tpath\tsentence\tsegment"]
    (clone := work / "clones" / "some" / "corpus").mkdir(parents=True)
    for number, voice in enumerate(["m1"] * 6 + ["m2", "m3", "f1", "f2", "f4"] * 3):
        words, name = rng.permutation(WORDS), f"common_voice_en_{number}.wav"
        samples = np.pad(
            np.concatenate([files.read(CORPUS / "train" / w / f"{voice}_0.ogg").at_rate() for w in words]), 12_000
        )
        soundfile.write(clone / name, samples + rng.normal(0, 0.001, len(samples)), 16_000)
        rows.append(f"{voice}\t{name}\t{' '.join(words)}\t{'Benchmark' * (number == 20)}")
    (clone / "validated.tsv").write_text("\n".join(rows))
    for command in "init", "add .", "-c user.name=test -c user.email=test@example.org commit -m corpus":
        subprocess.run(["git", *command.split()], cwd=clone, check=True, capture_output=True)
    (work / "sources.csv").write_text("repository,commit,clips,reserved hours\nsome/corpus,HEAD,.*\\.wav,0.001")
    sizes = {
        "d_model": 192,
        "encoder_attention_heads": 2,
        "decoder_attention_heads": 2,
        "vocab_size": 9,
        "pad_token_id": 0,
    }
    config = transformers.WhisperConfig(
        encoder_layers=1, decoder_layers=1, encoder_ffn_dim=8, decoder_ffn_dim=8, **sizes
    )
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "SOURCES", work / "sources.csv")
        patch.setattr(prepare, "_SYNTHETIC", 4)
        prepare.prepare(work / "clones", work)
    targets.make_targets(work, Teacher(transformers.WhisperModel(config), 1))
    return work


def test_reserved_speakers_and_single_words_stay_out_of_training(work):
    reserved, training = (store.load_folder(work / name) for name in ("reserved", "training"))
    assert [each.label.speaker for each in reserved] == ["m1"] * 6
    real = [each.label for each in training if each.label.path != "synthetic"]
    assert (len(real), len(training)) == (14, 18)
    assert not {label.speaker for label in real + [each.label for each in store.load_folder(work / "noise")]} & {"m1"}


def test_distillation_learns_resumes_and_exports_what_it_trained(work, tmp_path, caplog):
    with caplog.at_level("INFO", "pretraining"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(distil, "_WARM_UP", 1)
        batch = distil.tensors([distil.load_scenes(work).draw(np.random.default_rng(seed)) for seed in range(2)])
        patch.setattr(distil, "tensors", lambda _: batch)  # so few steps show progress only on the same scenes
        patch.setattr(torch.optim, "Muon", partial(torch.optim.Muon, ns_steps=1))  # bfloat16 is slow on many processors
        distil.distil(work, steps=2, batch=2)
        trained = distil.distil(work, steps=8, batch=2)
    (first, *early), (last, *late) = (record.args for record in caplog.records)
    assert (first, last) == (2, 8)
    assert sum(late) < sum(early)
    save_encoder(encoder_of(trained), tmp_path / "encoder.zip")
    encoder, powers = load_encoder(tmp_path / "encoder.zip"), store.load_folder(work / "training")[0].powers()
    features = student.NORMALISATION(np.pad(powers, ((student.NORMALISATION.context, 0), (0, 0))))
    expected = trained(torch.from_numpy(features)[None])[0].detach().numpy()
    assert encoder.delay == student.DELAY
    assert np.linalg.norm(encoder.step(encoder.start(), powers)[1] - expected) < 0.05 * np.linalg.norm(expected)


def test_the_fitted_detector_tells_words_from_their_rivals(work, standard):
    detector, acoustic = make_detector(work, shipped_encoder(), share=0.02), standard.acoustic
    clips = [standard.analyse(files.read(CORPUS / "test" / word / "m4_0.ogg")) for word in standard.words]
    right, wrong = (
        detector([evidence_of(match, acoustic) for match in acoustic.match(clips, words)]).odds
        for words in (np.arange(len(clips)), np.roll(np.arange(len(clips)), 1))
    )
    assert wrong.max() < 0 < np.median(right)


def test_speech_that_is_itself_synthetic_needs_little_correction(work):
    correction = fit_correction(shipped_encoder(), store.load_folder(work / "training"))
    frames = shipped_encoder().encode(store.load_folder(work / "reserved")[0].powers()[:200])
    spoken = frames[frames[:, -2] > 0, :-2]
    corrected = correction(spoken)
    assert np.vdot(spoken, corrected) > 0.8 * np.linalg.norm(spoken) * np.linalg.norm(corrected)
