"""Finding and reading Whisper's weights."""

import hashlib
import io
import os
import re
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from earmark.errors import EarmarkError
from earmark.progress import Progress, quietly
from earmark.speech.features.mel import BANDS
from earmark.speech.features.transformer import Transformer

DEFAULT = "openai/whisper-tiny"
VARIABLE = "EARMARK_ENCODER"
_REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
_FILE, _PREFIX = "model.safetensors", "model.encoder."
_EXTRA = "The pretrained recipe needs the 'pretrained' extra (pip install huggingface_hub ml_dtypes safetensors)."
_DOWNLOADING = "Downloading Whisper"
_loading = threading.Lock()


def is_hub_name(source: str) -> bool:
    """Only OpenAI's own: a model file from a stranger must not choose what is downloaded."""
    return bool(re.fullmatch(r"openai/whisper-(tiny|base|small|medium|large|large-v2)(\.en)?", source))


def load_whisper(source: str, progress: Progress = quietly) -> tuple[Transformer, bytes]:
    """The encoder in a folder or on the hub, and a digest of its weights. `progress` counts downloaded megabytes."""
    is_on_hub = is_hub_name(source) and not Path(source).is_dir()
    with _loading:
        path = _from_hub(source, progress) if is_on_hub else Path(source).expanduser() / _FILE
        if not path.is_file():
            raise EarmarkError(f"{source}: is neither a folder that holds {_FILE} nor a name such as {DEFAULT}.")
        return _load(path)


@lru_cache(maxsize=2)
def _load(path: Path) -> tuple[Transformer, bytes]:
    try:
        import ml_dtypes  # noqa: F401 (it gives NumPy the bfloat16 type)
        from safetensors import SafetensorError, safe_open
    except ImportError:
        raise EarmarkError(_EXTRA) from None
    try:
        with safe_open(path, "np") as file:  # type: ignore[no-untyped-call, unused-ignore]
            names = sorted(name for name in file.keys() if name.startswith(_PREFIX))  # noqa: SIM118 (not a dict)
            tensors = {
                name.removeprefix(_PREFIX): file.get_tensor(name).astype(np.float32, copy=False) for name in names
            }
        if tensors["conv1.weight"].shape[1] != BANDS:
            raise ValueError(f"it does not take {BANDS} mel bands")
        encoder, digest = Transformer.of(tensors), hashlib.sha256()
    except (SafetensorError, OSError, KeyError, ValueError, TypeError) as error:
        raise EarmarkError(f"{path}: is damaged, or not a Whisper model ({error}).") from error
    for tensor in tensors.values():
        digest.update(tensor.data)
    return encoder, digest.digest()


def _from_hub(name: str, progress: Progress) -> Path:
    try:
        import huggingface_hub as hub
    except ImportError:
        raise EarmarkError(_EXTRA) from None
    revision = _REVISIONS.get(name)
    if isinstance(cached := hub.try_to_load_from_cache(name, _FILE, revision=revision), str):
        return Path(cached)
    advice = f"copy its {_FILE} from huggingface.co into a folder, and name that with --encoder or {VARIABLE}."
    if revision is None:
        raise EarmarkError(
            f"{name}: is not here, and earmark downloads only {', '.join(_REVISIONS)}. Instead, {advice}"
        )
    try:
        progress(_DOWNLOADING, 0, 0)
        bar = None if progress is quietly else _reporting_bar(progress)
        return Path(hub.hf_hub_download(name, _FILE, revision=revision, tqdm_class=bar))
    except Exception as error:  # the client passes on whatever its HTTP library raises
        cause = f"is not here, and could not be downloaded ({type(error).__name__})"
        raise EarmarkError(f"{name}: {cause}. Go online once, or {advice}") from error


def _reporting_bar(progress: Progress) -> Any:
    """The hub's client may keep two bars, of bytes received and of bytes written. The furthest counts."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        furthest = 0

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"mininterval": 0, "miniters": 1}, file=io.StringIO())  # miss no update

        def display(self, *_: Any, **__: Any) -> None:
            Bar.furthest = max(Bar.furthest, self.n)
            progress(_DOWNLOADING, round(Bar.furthest / 1e6), round((self.total or 0) / 1e6))

    return Bar


def chosen_source(named: str | None, otherwise: str | None) -> str:
    if source := named or os.environ.get(VARIABLE) or otherwise:
        return source
    raise EarmarkError(f"This model was trained with weights from a folder. Name it with --encoder or {VARIABLE}.")
