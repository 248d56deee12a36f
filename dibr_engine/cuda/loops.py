"""The decorators behind all code that runs on the GPU."""

import contextlib
import functools
import types
import warnings
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba import cuda

from dibr_engine.compiled import Function, digest_of
from dibr_engine.cuda.memory import streams

_SIMULATED = bool(getattr(cuda.config, "ENABLE_CUDASIM", False))  # There, each thread is one of Python's.
warnings.filterwarnings("ignore", "(?s).*Grid size .* under-utilization")  # Some loops are short.
_FUNCTIONS = "ceil", "floor", "rint", "sqrt"
_TILE, _RUN = (32, 8), (64, 1)


class OnDevice:
    """Like a `helper`, it has a `py_func`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.py_func = function


def twin_of(step: Any) -> Callable[[Function], Function]:
    """Register a function for the calls of a `singledispatch` step whose first argument is on the GPU."""
    return step.register


def on_device(function: Function) -> Function:
    """A function that only the GPU's loops call. Like them, it may call any `helper` that it names."""
    return cast(Function, OnDevice(function))


@functools.cache
def _translated(function: Callable[..., Any]) -> Any:
    """The same code for the GPU, calling the GPU's copy of each function that it names."""
    named = {name: function.__globals__[name] for name in function.__code__.co_names if name in function.__globals__}
    scope = {name: _translated(each.py_func) if hasattr(each, "py_func") else each for name, each in named.items()}
    if _SIMULATED:
        return cuda.jit(_rebound(function, scope, function), device=True)
    return cuda.jit(_rebound(function, scope | {"np": _numpy()}, function), device=True, forceinline=True)


@functools.cache
def _numpy() -> types.ModuleType:
    """On the GPU, NumPy's functions take only arrays, so the few that helpers call on a float32 are CUDA's own."""
    module = types.ModuleType("numpy")
    vars(module).update(vars(np), **{name: getattr(cuda.libdevice, f"{name}f") for name in _FUNCTIONS})
    return module


def _rebound(function: Callable[..., Any], scope: dict[str, Any], namesake: Callable[..., Any]) -> Any:
    twin = types.FunctionType(function.__code__, scope | {"__name__": function.__module__})
    twin.__qualname__ = f"{namesake.__module__}.{namesake.__name__}".replace(".", "_")
    return twin


body: Any = None  # Each loop has its own.


def _over_pixels(height: int, width: int, given: tuple[Any, ...]) -> None:
    (start, y), (across, down) = cuda.grid(2), cuda.gridsize(2)
    while y < height:
        x = start
        while x < width:
            body(y, x, *given)
            x += across
        y += down


def _over_items(_: int, count: int, given: tuple[Any, ...]) -> None:
    i = cuda.grid(1)
    while i < count:
        body(i, *given)
        i += cuda.gridsize(1)


class Loop(OnDevice):
    """Calling it queues a kernel. Its code is compiled on first use, and kept on disk."""

    def __init__(self, template: Callable[..., None], block: tuple[int, int], function: Callable[..., None]) -> None:
        super().__init__(function)
        self._template, self._block = template, block

    @property
    def function(self) -> Callable[..., None]:
        """The kernel, yet to be compiled."""
        return _rebound(self._template, {"cuda": cuda, "body": _translated(self.py_func)}, self.py_func)

    @functools.cached_property
    def kernel(self) -> Any:
        compiled = cuda.jit(self.function)
        if not _SIMULATED:
            # Numba would load a cached kernel at its first launch, which two threads may reach together.
            add = compiled.add_overload
            compiled.add_overload = lambda kernel, types: (kernel.library.get_cufunc(), add(kernel, types))
            with contextlib.suppress(RuntimeError):  # No writable cache folder: compile in every process.
                compiled.enable_caching()
                key, digest = compiled._cache._index_key, digest_of(self.py_func)
                compiled._cache._index_key = lambda *given: (key(*given), digest, numba.__version__)
        return compiled

    def __call__(self, shape: tuple[int, ...] | int, *given: Any) -> None:
        height, width = (1, shape) if isinstance(shape, int) else shape
        if height and width:
            grid = -(-width // self._block[0]), -(-height // self._block[1])
            layout = ((1, 1), (1, 1)) if _SIMULATED else (grid, self._block)
            self.kernel[*layout, streams().work](height, width, _unwrapped(given))


def _unwrapped(given: tuple[Any, ...]) -> tuple[Any, ...]:
    parts = [_unwrapped(each) if isinstance(each, tuple) else getattr(each, "buffer", each) for each in given]
    return tuple.__new__(type(given), parts)


def each_pixel(function: Callable[..., None]) -> Loop:
    """`loop((height, width), *given)` calls `function(y, x, *given)` for every pixel, in no order."""
    return Loop(_over_pixels, _TILE, function)


def each_item(function: Callable[..., None]) -> Loop:
    """`loop(count, *given)` calls `function(i, *given)` for every number below `count`, in no order."""
    return Loop(_over_items, _RUN, function)
