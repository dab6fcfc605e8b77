"""A shorter way through Numba's compiler, which is what a newcomer waits for at the first call.

Numba optimises each helper and makes machine code of it, and then does both again in every function that calls it.
Here a helper is only translated, and a kernel is optimised once, with all its helpers in place.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NativeLowering


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        self._run_passes(binding.create_new_module_pass_manager(), binding.create_pipeline_tuning_options(0))

    def _run_passes(self, passes: Any, options: Any) -> None:
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(self._final_module, binding.create_pass_builder(self._codegen._tm, options))

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    transforms_loops = True
    _optimize_functions = _HelperLibrary._optimize_functions

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(3)
        options.loop_vectorization = options.loop_interleaving = options.loop_unrolling = self.transforms_loops
        options.slp_vectorization = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _VectorLibrary(_KernelLibrary):
    transforms_loops = False


@register_pass(mutates_CFG=True, analysis_only=False)
class _HelperLowering(NativeLowering):  # type: ignore[misc]
    _name = "helper_lowering"

    def run_pass(self, state: Any) -> bool:
        state.flags.no_compile = True
        super().run_pass(state)
        state.cr = state.cr._replace(cfunc=state.library.__sizeof__)  # any built-in of its own will do as a key
        state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


class KernelCompiler(CompilerBase):  # type: ignore[misc]
    """For a kernel whose loops LLVM should vectorise and unroll."""

    library, lowering = _KernelLibrary, NativeLowering

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [(self.lowering if each is NativeLowering else each, why) for each, why in pipeline.passes]
        pipeline.finalize()
        return [pipeline]


class VectorCompiler(KernelCompiler):
    """For a kernel that is written in vectors. Its loops are short, and are quickest as they are."""

    library = _VectorLibrary


class HelperCompiler(KernelCompiler):
    """For a function that only kernels call."""

    library, lowering = _HelperLibrary, _HelperLowering
