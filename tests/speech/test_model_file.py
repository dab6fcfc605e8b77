import os

import numpy as np
import pytest

import earmark
from earmark.archive import Format
from earmark.cli.demo import CORPUS
from earmark.speech.model_file import MODEL_FORMAT

TAKE = CORPUS / "test" / "stop" / "m4_0.ogg"


@pytest.fixture
def saved(discrete, tmp_path):
    discrete.save(path := tmp_path / "words.earmark")
    return path


def test_any_damage_is_refused_or_harmless(discrete, saved):
    content, rng, refusals = saved.read_bytes(), np.random.default_rng(0), 0
    for place in rng.integers(len(content), size=150).tolist():
        saved.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :] * (place % 4 > 0))
        try:
            assert earmark.load(saved).recognize(TAKE) == discrete.recognize(TAKE)
        except earmark.EarmarkError as error:
            refusals += str(error).startswith(str(saved))
    assert refusals > 100


def test_a_newer_format_asks_for_an_upgrade(saved):
    saved.write_bytes(Format(MODEL_FORMAT.name, MODEL_FORMAT.version + 1).pack({}, {}))
    with pytest.raises(earmark.EarmarkError, match="Upgrade earmark"):
        earmark.load(saved)


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_model_whole(discrete, saved, monkeypatch, failure):
    def fail(_):
        raise failure

    saved.write_bytes(b"the old model")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((earmark.EarmarkError, KeyboardInterrupt)):
        discrete.save(saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [b"the old model"]


def test_a_saved_model_keeps_its_sensitivity(discrete, tmp_path):
    discrete.with_sensitivity(0.9).save(tmp_path / "m")
    assert earmark.load(tmp_path / "m").sensitivity == 0.9
