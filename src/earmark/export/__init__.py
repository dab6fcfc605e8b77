"""Taking a model anywhere: its listener as one ONNX file, and a web page that runs that file."""

from earmark.export.files import onnx_bytes, page_zip, save_onnx, save_page

__all__ = ["onnx_bytes", "page_zip", "save_onnx", "save_page"]
