import sys

import huggingface_hub
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax

import earmark
from earmark.cli.demo import CORPUS
from earmark.speech.features import whisper_weights
from earmark.speech.features.transformer import Transformer

TAKE = CORPUS / "test" / "stop" / "m4_0.ogg"


def random_tensors(seed, width=128):
    shapes = {"conv1": (width, 80, 3), "conv2": (width, width, 3), "embed_positions": (1500, width)}
    for layer in "layers.0", "layers.1":
        shapes |= {f"{layer}.self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
        shapes |= {f"{layer}.{norm}_layer_norm": (width,) for norm in ("self_attn", "final")}
        shapes |= {f"{layer}.fc1": (2 * width, width), f"{layer}.fc2": (width, 2 * width)}
    shapes = {f"{name}.weight": shape for name, shape in shapes.items()} | {
        f"{name}.bias": shape[:1] for name, shape in shapes.items() if "k_proj" not in name and "embed" not in name
    }
    rng = np.random.default_rng(seed)
    return {
        name: (rng.normal(0, 0.1, shape) + name.endswith("norm.weight")).astype("f4") for name, shape in shapes.items()
    }


def test_the_encoder_matches_a_plain_transformer():
    tensors, spectra = random_tensors(0), np.random.default_rng(1).normal(size=(20, 80)).astype("f4")

    def gelu(x):
        return x * (1 + erf(x / 2**0.5)) / 2

    def standard(x):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)

    def apply(name, x):
        weight = tensors[f"{name}.weight"]
        return (standard(x) * weight if weight.ndim == 1 else x @ weight.T) + tensors.get(f"{name}.bias", 0)

    x = spectra
    for name, stride in ("conv1", 1), ("conv2", 2):
        padded = np.pad(x, ((1, 1), (0, 0)))
        sums = [np.einsum("oik,ki->o", tensors[f"{name}.weight"], padded[t : t + 3]) for t in range(0, 20, stride)]
        x = gelu(sums + tensors[f"{name}.bias"])
    x = x + tensors["embed_positions.weight"][:10]
    for layer in "layers.0", "layers.1":
        normed = apply(f"{layer}.self_attn_layer_norm", x)
        heads = zip(
            *(np.split(apply(f"{layer}.self_attn.{part}_proj", normed), 2, axis=1) for part in "qkv"), strict=True
        )
        x = x + apply(f"{layer}.self_attn.out_proj", np.hstack([softmax(q @ k.T / 8, axis=1) @ v for q, k, v in heads]))
        x = x + apply(f"{layer}.fc2", gelu(apply(f"{layer}.fc1", apply(f"{layer}.final_layer_norm", x))))
    np.testing.assert_allclose(Transformer.of(tensors).layers(spectra)[-1], standard(x), atol=5e-3)


def test_a_model_records_its_weights_and_refuses_others(tmp_path, monkeypatch):
    for seed, name in enumerate(["right", "wrong"]):
        (tmp_path / name).mkdir()
        tensors = {f"model.encoder.{key}": value for key, value in random_tensors(seed).items()}
        save_file(tensors, tmp_path / name / "model.safetensors")
    model = earmark.train(CORPUS / "test", "pretrained", encoder=tmp_path / "right", effort=0.05)
    model.save(path := tmp_path / "words.earmark")
    assert earmark.load(path, tmp_path / "right").recognize(TAKE) == model.recognize(TAKE)
    with pytest.raises(earmark.EarmarkError, match="wrong: is not the weights"):
        earmark.load(path, tmp_path / "wrong").recognize(TAKE)
    with pytest.raises(earmark.EarmarkError, match="weights from a folder"):
        earmark.load(path).recognize(TAKE)
    monkeypatch.setenv(whisper_weights.VARIABLE, str(tmp_path / "right"))
    assert earmark.load(path).recognize(TAKE) == model.recognize(TAKE)


def test_weights_may_be_bfloat16(tmp_path):
    digests = set()
    for name in "bfloat16", "float32":
        (tmp_path / name).mkdir()
        rounded = {key: value.astype(ml_dtypes.bfloat16).astype(name) for key, value in random_tensors(0).items()}
        save_file(
            {f"model.encoder.{key}": value for key, value in rounded.items()}, tmp_path / name / "model.safetensors"
        )
        digests.add(whisper_weights.load_whisper(str(tmp_path / name))[1])
    assert len(digests) == 1


def test_offline_or_without_the_extra_the_error_says_what_to_do(monkeypatch):
    def offline(*_, revision, tqdm_class):
        assert len(revision) == 40
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, revision: None)
    with pytest.raises(earmark.EarmarkError, match=r"ConnectionError.*Go online once.*--encoder"):
        earmark.train(CORPUS / "test", "pretrained", encoder="openai/whisper-small")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(earmark.EarmarkError, match="'pretrained' extra"):
        earmark.train(CORPUS / "test", "pretrained", encoder="openai/whisper-small")
