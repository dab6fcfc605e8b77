"""The ONNX file of a model's listener."""

import json
from importlib import metadata
from pathlib import Path

import numpy as np
import onnx

from earmark.audio.sound import RATE
from earmark.errors import EarmarkError
from earmark.export import primitives, recursions  # noqa: F401 (they register their lowerings)
from earmark.export.state import StateLayout
from earmark.export.step import Step
from earmark.export.tracer import Graph, Tensor, Type
from earmark.speech.acoustic.prototypes import Prototypes
from earmark.speech.features.tdnn import TdnnEncoder
from earmark.speech.recognizer import Recognizer

_PRODUCER = "earmark"


class OnnxKind:
    """For `earmark.saving`."""

    name = "earmark ONNX file"

    def describes(self, path: Path) -> bool:
        with path.open("rb") as file:
            start = file.read(4 + len(_PRODUCER))  # the version of ONNX, and then the producer's name
        return start[4:] == _PRODUCER.encode()


def onnx_bytes(model: Recognizer) -> bytes:
    """Trace one step of the model's listener."""
    _require_exportable(model)
    step, graph = Step(model), Graph()
    layout = StateLayout(step.start())
    inputs = {"samples": step.block, "state": layout.size}
    samples, state = (
        Tensor(graph, graph.declare(Type(np.dtype(np.float32), (size,)), name)) for name, size in inputs.items()
    )
    later, heard = step(layout.unpacked(state), samples)
    outputs = {"next_state": layout.packed(later), **heard._asdict()}
    proto = graph.model("listener", list(inputs), {name: each.name for name, each in outputs.items()})
    proto.producer_name, proto.producer_version = _PRODUCER, metadata.version("earmark")
    facts = {"words": list(model.words), "rate": RATE, "block": step.block, "state": layout.size}
    onnx.helper.set_model_props(proto, {name: json.dumps(value) for name, value in facts.items()})
    return proto.SerializeToString()


def _require_exportable(model: Recognizer) -> None:
    if model.recipe.name != "standard":
        reason = _REASONS[model.recipe.name]
    elif not isinstance(model.acoustic, Prototypes) or not isinstance(model.acoustic.encoder, TdnnEncoder):
        reason = "it is from earmark 0.2 or earlier, whose listener is not written so that it can be traced"
    else:
        return
    raise EarmarkError(f"The model cannot be exported, as {reason}. Train it again with the standard recipe.")


_REASONS = {
    "pretrained": "its recipe, pretrained, needs Whisper's encoder, which is too large and does not stream",
    "discrete": "its recipe, discrete, cuts out each word by its level before judging it, which cannot be traced",
}
