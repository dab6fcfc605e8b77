"""Traces NumPy code into an ONNX graph. It knows nothing of speech.

A `Tensor` stands in for an array, and records what NumPy is asked to do with it. Whatever involves no tensor is simply
computed, and enters the graph as a constant. Floats become float32 and integers int64. Only the parts of NumPy that
earmark uses are here, and any other raises an error while tracing.
"""

from earmark.export.tracer import arithmetic, indexing, shapes  # noqa: F401 (they register their lowerings)
from earmark.export.tracer.control import leaves, rebuilt, scan
from earmark.export.tracer.graph import Graph, Type
from earmark.export.tracer.tensor import Tensor, lowers

__all__ = ["Graph", "Tensor", "Type", "leaves", "lowers", "rebuilt", "scan"]
