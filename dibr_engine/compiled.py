"""The decorators behind all compiled code.

Kernels release the GIL and the pipeline's threads call them. Numba's own ``parallel=True`` is not safe to call from
threads. Fast maths assumes that no input is NaN or infinite, so values are cleaned before they get here.
"""

import contextlib
import gc
import hashlib
import inspect
import itertools
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

_log = logging.getLogger(__name__)
_compiled, _NOTICEABLE = itertools.count(1), 4  # So many kernels take seconds.
_FAST_MATHS = {"nnan", "nsz", "arcp", "contract"}
_OPTIONS = {"nogil": True, "error_model": "numpy"}
_INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, **_OPTIONS}


def _ingredients(function: Callable[..., Any]) -> Iterator[bytes]:
    """The source files and constants that are compiled into `function`."""
    yield Path(inspect.getfile(function)).read_bytes()
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if hasattr(value, "py_func"):
            yield from _ingredients(cast(Any, value).py_func)
        elif name.isupper():
            yield repr((name, value)).encode()


def digest_of(function: Callable[..., Any]) -> str:
    return hashlib.sha256(b"".join(sorted({*_ingredients(function), Path(__file__).read_bytes()}))).hexdigest()


class _DigestCache(FunctionCache):  # type: ignore[misc]
    """Numba watches only a function's own file, and would return stale code after a helper elsewhere changed."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), numba.config.BOUNDSCHECK, digest_of(self._py_func)


class _LeftToTheKernel(Compiler):  # type: ignore[misc]
    """Numba optimises and assembles each function by itself, and again in every caller. Only the kernel's copy runs."""

    def define_pipelines(self) -> Any:
        library = self.state.library = self.state.targetctx.codegen().create_library(self.state.func_id.func_qualname)

        def only_for_inlining() -> None:
            for function in library.get_defined_functions():
                if function.linkage.name == "external":
                    function.linkage = "available_externally"

        library._optimize_final_module = only_for_inlining
        return super().define_pipelines()


class _WithoutCollecting(Compiler):  # type: ignore[misc]
    """Compiling makes so many objects that looking for garbage among them would take a tenth of its time."""

    def compile_extra(self, function: Any) -> Any:
        if next(_compiled) == _NOTICEABLE:
            _log.info("compiling, which only the first run does")
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


def _inlined(function: Function, fast_maths: set[str]) -> Function:
    compiled = numba.njit(**_INLINED, fastmath=fast_maths, pipeline_class=_LeftToTheKernel)(function)
    # To numba each constant argument is a type of its own, for which it would compile the function again.
    for_types = compiled.get_call_template
    compiled.get_call_template = lambda args, keywords: for_types(tuple(map(numba.types.unliteral, args)), keywords)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a loop over arrays that Python calls, and keep the machine code on disk."""
    compiled = numba.njit(**_OPTIONS, fastmath=_FAST_MATHS, pipeline_class=_WithoutCollecting)(function)
    with contextlib.suppress(RuntimeError):  # No writable cache folder: compile in every process.
        compiled._cache = _DigestCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call.

    It is inlined, so that a loop around it can be vectorised. It counts no references, which would cost an atomic
    operation for each array in each call, and so it cannot allocate.
    """
    return _inlined(function, _FAST_MATHS)


def reduction(function: Function) -> Function:
    """A `helper` whose floats may be added in any order, without which a loop that sums them cannot be vectorised."""
    return _inlined(function, _FAST_MATHS | {"reassoc"})
