"""ONNX Runtime's WebAssembly build, of which an exported page carries its own copy."""

import base64
import hashlib
import shutil
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from earmark.errors import EarmarkError

_PACKAGE = "onnxruntime-web@1.31.1"
_SHA512 = "5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7VsPdSQeS7NmuZPXrQ73k82URw=="
FILES = {"onnxruntime.js": "ort.wasm.bundle.min.mjs", "onnxruntime.wasm": "ort-wasm-simd-threaded.wasm"}


def fetch() -> dict[str, bytes]:
    """The content of `FILES`. npm knows the user's registry and proxy, and its cache serves later calls offline."""
    if not (npm := shutil.which("npm")):
        raise EarmarkError(f"A web page needs a copy of {_PACKAGE}, which npm fetches. Install Node.js, which has npm.")
    with TemporaryDirectory() as folder:
        command = [npm, "pack", _PACKAGE, "--prefer-offline", "--fetch-retries=0", "--loglevel=error"]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            cause = "\n".join(done.stderr.splitlines()[:4])
            raise EarmarkError(f"npm could not fetch {_PACKAGE}, which a web page needs. It said:\n{cause}")
        [packed] = Path(folder).glob("*.tgz")
        if hashlib.sha512(packed.read_bytes()).digest() != base64.b64decode(_SHA512):
            raise EarmarkError(f"npm fetched a {_PACKAGE} that is not the published one. Check its registry.")
        with tarfile.open(packed) as archive:
            archive.extractall(folder, [f"package/dist/{name}" for name in FILES.values()])  # type: ignore[misc]
        return {name: Path(folder, "package", "dist", own).read_bytes() for name, own in FILES.items()}
