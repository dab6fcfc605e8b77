"""The files of an export, and where they may go."""

import io
import zipfile
from os import PathLike
from pathlib import Path

from earmark import saving
from earmark.errors import EarmarkError
from earmark.export import runtime
from earmark.parallel import one_blas_thread
from earmark.speech.acoustic.prototypes import Prototypes
from earmark.speech.recognizer import Recognizer

_STATIC, _MODEL = Path(__file__).with_name("static"), "words.onnx"
_OBSTACLES = {
    "pretrained": "its recipe, pretrained, needs Whisper's encoder, which is large and cannot follow a stream",
    "discrete": "its recipe, discrete, finds and scores words with code that cannot be turned into a graph",
}


class _OnnxKind:
    name = "ONNX file that earmark exported"

    def describes(self, path: Path) -> bool:
        with path.open("rb") as file:  # protobuf's fields 1 and 2: the version of ONNX, and the producer's name
            return (start := file.read(11))[:1] == b"\x08" and start[2:] == b"\x12\x07earmark"


def onnx_bytes(model: Recognizer) -> bytes:
    """Turn a model's listener into one ONNX graph, with each word's sensitivity as it is now.

    Parameters
    ----------
    model
        A model of the standard recipe.

    Returns
    -------
    bytes
        The content of an ONNX file.

    Raises
    ------
    EarmarkError
        If the model cannot be exported, or the `export` extra is missing.
    """
    is_old = not isinstance(model.acoustic, Prototypes)
    if obstacle := _OBSTACLES.get(model.recipe.name, is_old and "an earlier release trained it, with another listener"):
        raise EarmarkError(f"The model cannot be exported, as {obstacle}. Train it again with the standard recipe.")
    try:
        from earmark.export.onnx_model import onnx_model
    except ImportError:
        raise EarmarkError("Exporting needs the 'export' extra (pip install onnx).") from None
    with one_blas_thread:
        return bytes(onnx_model(model).SerializeToString())


def save_onnx(model: Recognizer, path: str | PathLike[str]) -> None:
    """Write `onnx_bytes` to a file.

    Parameters
    ----------
    model
        A model of the standard recipe.
    path
        Where to write. Nothing but an earlier export is replaced.

    Raises
    ------
    EarmarkError
        As `onnx_bytes`, or if the file cannot be written.
    """
    saving.save(path, onnx_bytes(model), _OnnxKind())


def save_page(model: Recognizer, folder: str | PathLike[str]) -> list[Path]:
    """Write a static page that listens for the model's words, with its JavaScript module and all that they need.

    Parameters
    ----------
    model
        A model of the standard recipe.
    folder
        Where to write. Of the files that are there already, only an exported `words.onnx` is replaced.

    Returns
    -------
    list of Path
        The files that were left as they were, although they differ from the page's own.

    Raises
    ------
    EarmarkError
        As `save_onnx`, or if npm cannot fetch ONNX Runtime.
    """
    graph, folder, files = onnx_bytes(model), Path(folder), _static_files()
    saving.check_destination(folder / _MODEL, _OnnxKind())
    if not all((folder / name).exists() for name in runtime.FILES):
        files |= runtime.fetch()
    for name, content in files.items():
        if not (folder / name).exists():
            saving.replace_file(folder / name, content)
    saving.save(folder / _MODEL, graph, _OnnxKind())
    return [folder / name for name, content in files.items() if (folder / name).read_bytes() != content]


def page_zip(model: Recognizer) -> bytes:
    """Pack what `save_page` writes.

    Parameters
    ----------
    model
        A model of the standard recipe.

    Returns
    -------
    bytes
        The content of a ZIP file.

    Raises
    ------
    EarmarkError
        As `onnx_bytes`, or if npm cannot fetch ONNX Runtime.
    """
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in ({_MODEL: onnx_bytes(model)} | _static_files() | runtime.fetch()).items():
            archive.writestr(name, content)
            archive.getinfo(name).external_attr = 0o100644 << 16  # or a web server could not read it
    return packed.getvalue()


def _static_files() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in sorted(_STATIC.iterdir())}
