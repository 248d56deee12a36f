"""The GPU's memory and streams, and the pinned memory that transfers go through.

All kernels run on one stream, so a buffer can be used again as soon as nothing refers to it. Each direction of transfer
has a stream of its own, and only the calling thread waits for one.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np
from numba import cuda

from dibr_engine.arrays import Array
from dibr_engine.errors import DibrError

Shape = tuple[int, ...]
_MOST_SHAPES = 128


class Streams(NamedTuple):
    work: Any
    up: Any
    down: Any


@functools.cache
def streams() -> Streams:
    return Streams(cuda.stream(), cuda.stream(), cuda.stream())


class _Spares(list[Any]):
    __hash__ = object.__hash__  # type: ignore[assignment]


_all_spares: WeakSet[_Spares] = WeakSet()


@functools.lru_cache(_MOST_SHAPES)
def _spares(allocate: Callable[..., Any], shape: Shape, dtype: np.dtype[Any]) -> list[Any]:
    """Allocating either kind of memory takes longer than a kernel, and freeing it waits for them all."""
    _all_spares.add(spares := _Spares())
    return spares


class Lease:
    """A buffer, for as long as this lives. `derived` keeps other views of it, which are slow to make."""

    def __init__(self, allocate: Callable[..., Any], shape: Shape, dtype: np.dtype[Any]) -> None:
        self._home = home = _spares(allocate, shape, dtype)
        try:
            self.buffer, self.derived = home.pop()
        except IndexError:
            self.buffer, self.derived = _allocated(allocate, shape, dtype), {}

    def __del__(self) -> None:
        if hasattr(self, "buffer"):
            self._home.append((self.buffer, self.derived))

    @property
    def __array_interface__(self) -> Any:
        return self.buffer.__array_interface__


def _allocated(allocate: Callable[..., Any], shape: Shape, dtype: np.dtype[Any]) -> Any:
    for last_try in False, True:
        try:
            return allocate(shape, dtype)
        except Exception as error:
            if not (isinstance(error, MemoryError) or "OUT_OF_MEMORY" in str(error)):
                raise
            if last_try:
                raise DibrError("too little GPU memory is free; fewer --workers need less") from None
            for spares in list(_all_spares):
                spares.clear()


def on_gpu(shape: Shape, dtype: np.dtype[Any]) -> Lease:
    return Lease(cuda.device_array, shape, dtype)


def _pinned(shape: Shape, dtype: np.dtype[Any]) -> Array:
    return np.asarray(Lease(cuda.pinned_array, shape, dtype))


def copy_up(array: Array, buffer: Any) -> None:
    np.copyto(staged := _pinned(array.shape, array.dtype), array)
    _transfer(buffer.copy_to_device, staged, streams().up)


def copy_down(buffer: Any) -> Array:
    _transfer(buffer.copy_to_host, staged := _pinned(tuple(buffer.shape), buffer.dtype), streams().down)
    return staged


def _transfer(copy: Callable[..., object], staged: Array, stream: Any) -> None:
    """After the kernels that are queued, which may still use the buffer, and beside those that come later."""
    mark = cuda.event()
    mark.record(streams().work)
    mark.wait(stream)
    copy(staged, stream=stream)
    mark.record(stream)
    mark.synchronize()
