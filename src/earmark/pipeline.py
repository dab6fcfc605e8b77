"""A shorter way through Numba's compiler, which is what a newcomer waits for at the first call.

Numba optimises each helper and makes machine code of it, and then does both again in every function that calls it.
Here a helper is only translated, and a kernel is optimised once, with all its helpers in place. The passes for
reference counts, inner functions, `with` and array expressions are left out, so a kernel must be plain loops.
"""

from typing import Any

from llvmlite import binding
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager, register_pass

_BEFORE_LOWERING = [
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.AnnotateTypes,
]


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    transforms_loops = True

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(3)
        options.loop_vectorization = options.loop_interleaving = options.loop_unrolling = self.transforms_loops
        options.slp_vectorization = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _VectorLibrary(_KernelLibrary):
    transforms_loops = False


class _HelperLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        passes = binding.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(self._final_module, binding.create_pass_builder(self._codegen._tm, binding.PipelineTuningOptions(0)))

    def _finalize_final_module(self) -> None:
        self._finalized = True


@register_pass(mutates_CFG=True, analysis_only=False)
class _HelperLowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "earmark_helper_lowering"

    def run_pass(self, state: Any) -> bool:
        state.flags.no_compile = True
        super().run_pass(state)
        state.cr = state.cr._replace(cfunc=state.library.__sizeof__)  # any built-in of its own will do as a key
        state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


class KernelCompiler(CompilerBase):  # type: ignore[misc]
    """For a kernel whose loops LLVM should vectorise and unroll."""

    library, lowering = _KernelLibrary, typed_passes.NativeLowering

    def define_pipelines(self) -> list[Any]:
        self.state.library = self.library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        pipeline = PassManager("earmark")
        for each in *_BEFORE_LOWERING, self.lowering, typed_passes.NoPythonBackend:
            pipeline.add_pass(each)
        pipeline.finalize()
        return [pipeline]


class VectorCompiler(KernelCompiler):
    """For a kernel whose loops are quickest as they are."""

    library = _VectorLibrary


class HelperCompiler(KernelCompiler):
    """For a function that only kernels call."""

    library, lowering = _HelperLibrary, _HelperLowering
