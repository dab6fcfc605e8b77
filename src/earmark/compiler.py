"""How kernels are compiled and cached."""

import inspect
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from earmark.pipeline import HelperCompiler, KernelCompiler, VectorCompiler

# Callers allocate every array, so kernels can do without Numba's reference counting (`_nrt`).
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_HELPERS = [
    Path(__file__),
    *(Path(__file__).with_name(name) for name in ("pipeline.py", "traceable.py")),
    *(path for folder in ("simd", "hmm/kernels") for path in sorted(Path(__file__).parent.glob(f"{folder}/**/*.py"))),
]
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in _HELPERS))


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """What `cache=True` sets up, but a full disk or a damaged cache costs only the time to compile again."""

    def load_overload(self, signature: object, context: object) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling what a power cut has left can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError, EOFError, UnpicklingError):  # it reads the index first
            super().save_overload(signature, compiled)


def kernel[Function: Callable[..., Any]](function: Function, compiler: type = KernelCompiler) -> Function:
    """Compile on first use, keep the code on disk, and release the GIL while it runs."""
    # Numba's cache watches only a kernel's own file. This name makes it watch the helpers' files too.
    function.__qualname__ += f"_{_SOURCES:08x}"
    compiled = numba.njit(function, nogil=True, pipeline_class=compiler, **_OPTIONS)
    with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
        compiled._cache = _OptionalCache(function)
    return cast(Function, compiled)


def vector_kernel[Function: Callable[..., Any]](function: Function, *variant: object) -> Function:
    """A kernel whose loops are left as they are, because they are short or are written with `earmark.simd`.

    A closure is compiled for the constants that it holds. Its `variant` names them, so that each has its own file.
    """
    function.__qualname__ = "_".join([function.__name__, *map(str, variant)])
    return kernel(function, VectorCompiler)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "pipeline_class": HelperCompiler}
    return cast(Function, numba.njit(function, **options, **_OPTIONS))


def in_kernels[Function](helper: Callable[..., Any] | None = None) -> Callable[[Function], Function]:
    """Let kernels call a plain function. They get the `helper` in its place, or else its undecorated source."""

    def register(function: Any) -> Any:
        function.helper = inline(helper or inspect.unwrap(function))  # Numba's type holds it only weakly
        function._numba_type_ = numba.typeof(function.helper)
        return function

    return register


def on_first_compile(announce: Callable[[], object]) -> AbstractContextManager[None]:
    """Within this context, call `announce` once if a kernel has to be compiled rather than loaded."""
    waiting = [announce]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            while waiting:
                waiting.pop()()

        def on_end(self, _: object) -> None:
            pass

    return cast(AbstractContextManager[None], event.install_listener("numba:compile", Listener()))
