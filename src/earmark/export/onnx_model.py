"""Traces one step of a model's listener, and gives the graph its names and metadata."""

import json
from importlib import metadata

import numpy as np
import onnx

from earmark.audio.sound import RATE
from earmark.export import primitives, recursions  # noqa: F401 (they register their lowerings)
from earmark.export.state import StateLayout
from earmark.export.step import Step
from earmark.export.tracer import Graph, Tensor, Type
from earmark.speech.recognizer import Recognizer


def onnx_model(model: Recognizer) -> onnx.ModelProto:
    step, graph = Step(model), Graph()
    layout = StateLayout(step.start())
    inputs = {"samples": step.block, "state": layout.size}
    samples, state = (
        Tensor(graph, graph.declare(Type(np.dtype(np.float32), (size,)), name)) for name, size in inputs.items()
    )
    later, heard = step(layout.unpacked(state), samples)
    outputs = {"next_state": layout.packed(later), **heard._asdict()}
    proto = graph.model("listener", list(inputs), {name: each.name for name, each in outputs.items()})
    proto.producer_name, proto.producer_version = "earmark", metadata.version("earmark")
    facts = {"words": list(model.words), "rate": RATE, "block": step.block, "state": layout.size}
    onnx.helper.set_model_props(proto, {name: json.dumps(value) for name, value in facts.items()})
    return proto
