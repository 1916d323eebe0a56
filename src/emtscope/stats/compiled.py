"""How every numba kernel is compiled and cached. A cache that is damaged or cannot be written only costs time."""

import hashlib
import operator
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, codegen, compiler, event, serialize, typed_passes
from numba.extending import intrinsic, register_jitable

from emtscope.core.progress import waiting

_Function = TypeVar("_Function", bound=Callable)


class _Announcer(event.Listener):
    """numba compiles under one lock, a kernel's callees within its own compilation, and not at all from its cache."""

    task = "Compiling; this happens once for each method, and takes some seconds"
    _depth = 0

    def on_start(self, _: object) -> None:
        self._depth += 1
        waiting(self.task, 0, None)

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if not self._depth:
            waiting(self.task, 1, 1)


event.register("numba:compile", _Announcer())


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would crash the process, or compute something else, without any exception."""

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        content = serialize.dumps(super().reduce(compiled))
        return hashlib.sha256(content).digest(), content

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        digest, content = stored
        return super().rebuild(context, pickle.loads(content)) if hashlib.sha256(content).digest() == digest else None


class _Cache(caching.FunctionCache):
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            # A damaged pickle can raise anything. An empty index lets the new code be saved.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # The disk may be full, or a damaged index not ours to replace.
        with suppress(Exception):
            super().save_overload(signature, compiled)


class _KernelCompiler(compiler.Compiler):
    """Python maps and unmaps a piece of its stack whenever a call crosses the last one's end, as numba's keep doing."""

    def compile_extra(self, function: Callable) -> Any:
        return super().compile_extra(function)

    # A frame this large gets a piece with room for all the calls beneath it.
    compile_extra.__code__ = compile_extra.__code__.replace(co_stacksize=2**16)


def kernel(function: _Function) -> _Function:
    """Compile on first use, cache on disk where a folder can be written to, and release the interpreter lock."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, pipeline_class=_KernelCompiler)(
        function
    )
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        _Announcer.task = "Compiling, for some seconds. To do it only once, set NUMBA_CACHE_DIR to a writable folder"
    return cast("_Function", compiled)


class _OnlyLinked(codegen.JITCodeLibrary):
    """A subroutine runs only as the copy in a kernel, so it is optimised and turned into machine code only there."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        # This keeps the copy that kernels take.
        self._get_module_for_linking()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_specific()


class _SubroutineCompiler(compiler.Compiler):
    def compile_extra(self, function: Callable) -> Any:
        self.state.library = _OnlyLinked(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        # That pass fuses array expressions, of which a subroutine has none.
        pipeline.passes = [step for step in pipeline.passes if step[0] is not typed_passes.NopythonRewrites]
        pipeline.finalize()
        return [pipeline]


_OF_SUBROUTINE: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": _SubroutineCompiler,
}


def subroutine(function: _Function) -> _Function:
    """Let kernels call a function that makes no array. Without wrappers and reference counts it compiles sooner."""
    return cast("_Function", register_jitable(**_OF_SUBROUTINE)(function))


def shared_subroutine(function: _Function) -> _Function:
    """Compile a subroutine once, and not twice, where kernels and subroutines both call it. Python must not call it."""
    return cast("_Function", numba.njit(no_cpython_wrapper=True, **_OF_SUBROUTINE)(function))


def _picking(beats: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def pick(typing: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            second_wins = context.get_function(beats, numba.boolean(*signature.args))(builder, args[::-1])
            return builder.select(second_wins, args[1], args[0])

        kind = typing.unify_pairs(a, b)
        return kind(kind, kind), emit

    return pick


# ``min`` and ``max`` of two numbers, for which numba would compile a function with every pair of types.
smaller, larger = _picking(operator.lt), _picking(operator.gt)
