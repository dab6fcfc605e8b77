"""Taking a model anywhere: its listener as one ONNX file, and a page that runs it."""
