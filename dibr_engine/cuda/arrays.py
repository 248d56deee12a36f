"""Arrays and views on the GPU, with the few methods of NumPy's that the shared steps use."""

import functools
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numba import cuda
from numpy.typing import DTypeLike

from dibr_engine.arrays import Array, Depth, Mask, Planes, Real
from dibr_engine.cuda.loops import each_item, each_pixel
from dibr_engine.cuda.memory import Shape, copy_down, copy_up, on_gpu, streams
from dibr_engine.planes import WHOLE
from dibr_engine.view import View


class DeviceArray:
    """It starts with any values. `np.asarray` brings it to the host, and CuPy and PyTorch can use it in place."""

    def __init__(self, shape: Shape, dtype: DTypeLike = np.float32) -> None:
        self.shape, self.dtype, self.size = tuple(shape), np.dtype(dtype), math.prod(shape)
        self._lease = on_gpu(self.shape, self.dtype)
        self.buffer = self._lease.buffer
        self.mirror: Array | None = None  # The same values on the host, for one that is never written to.

    @classmethod
    def of(cls, array: Array) -> Self:
        """To be read only."""
        twin = cls(array.shape, array.dtype)
        twin.mirror = array
        copy_up(array, twin.buffer)
        return twin

    @classmethod
    def full(cls, shape: Shape, value: float, dtype: DTypeLike = np.float32) -> Self:
        (array := cls(shape, dtype)).fill(value)
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(copy_down(self.buffer) if self.mirror is None else self.mirror, dtype, copy=copy)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self.buffer.__cuda_array_interface__ | {"stream": int(streams().work.handle)}

    def __getitem__(self, index: int) -> "DeviceArray":
        return self._derived(index, self.shape[1:], lambda: self.buffer[index])

    def reshape(self, *shape: int) -> "DeviceArray":
        return self if shape == self.shape else self._derived(shape, shape, lambda: self.buffer.reshape(shape))

    def _derived(self, how: object, shape: Shape, make: Callable[[], Any]) -> "DeviceArray":
        """The same memory."""
        part, known, key = object.__new__(DeviceArray), self._lease.derived, (id(self.buffer), how)
        if key not in known:
            known.setdefault(key, make())
        vars(part).update(vars(self), shape=shape, size=math.prod(shape), buffer=known[key], mirror=None)
        return part

    def copy(self) -> Self:
        twin = type(self)(self.shape, self.dtype)
        twin.buffer.copy_to_device(self.buffer, stream=streams().work)
        return twin

    def fill(self, value: float) -> None:
        _fill(self.size, self.reshape(self.size), np.array(value, self.dtype)[()])

    def clip(self, low: float, high: float, out: "DeviceArray") -> None:
        _clip(self.shape, self, np.float32(low), np.float32(high), out)

    def transposed(self) -> Self:
        *planes, height, width = self.shape
        twin, count = type(self)((*planes, width, height), self.dtype), math.prod(planes)
        _transpose((height, width), self.reshape(count, height, width), twin.reshape(count, width, height))
        return twin


class DeviceMask(DeviceArray):
    """(H, W). Once a kernel has made it, it does not change."""

    def __init__(self, shape: Shape, dtype: DTypeLike = bool) -> None:
        super().__init__(shape, dtype)
        self.live = WHOLE  # All is set outside this window.
        self.known: tuple[int, DeviceArray] | None = None

    @property
    def listed(self) -> tuple[int, DeviceArray]:
        """How many pixels are set, and a list that starts with their flat indices, unsorted. It waits for the GPU."""
        if self.known is None:
            count, indices = DeviceArray.full((1,), 0, np.int32), DeviceArray((self.size,), np.int32)
            _list(self.shape, self, count, indices)
            self.known = int(np.asarray(count)[0]), indices
        return self.known

    def any(self) -> bool:
        return self.listed[0] > 0

    def all(self) -> bool:
        return self.listed[0] == self.size

    def copy(self) -> Self:
        return self

    def __or__(self, other: "DeviceMask") -> "DeviceMask":
        if other is self or not (self.any() and other.any()):
            return self if self.any() else other
        _either(self.shape, self, other, either := DeviceMask(self.shape))
        return either


@functools.lru_cache(8)
def nowhere(shape: Shape) -> DeviceMask:
    mask = DeviceMask.full(shape, 0, bool)
    mask.known, mask.mirror = (0, DeviceArray((1,), np.int32)), np.zeros(shape, bool)
    return mask


@dataclass(frozen=True, eq=False)
class DeviceView(View):
    """Its colour and depth are `DeviceArray`s, and its masks `DeviceMask`s."""

    color: Any
    inverse_depth: Any
    holes: Any
    depth_holes: Any
    on_device: ClassVar[bool] = True
    _copy: list[View] = field(default_factory=list, init=False, repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    def on_host(self) -> View:
        """Always the same one, which a filler with memory relies on."""
        with self._lock:
            if not self._copy:
                holes = np.array(self.holes)
                others = holes.copy() if self.depth_holes is self.holes else np.array(self.depth_holes)
                color, depth = np.asarray(self.color), np.asarray(self.inverse_depth)
                self._copy.append(View(color, self.space, depth, self.camera, holes, others, self.extras))
        return self._copy[0]

    def _no_holes(self) -> Any:
        return nowhere(self.holes.shape)


@each_item
def _fill(i: int, values: Array, value: Real) -> None:
    values[i] = value


@each_pixel
def _clip(y: int, x: int, depth: Depth, low: Real, high: Real, out: Depth) -> None:
    out[y, x] = min(max(depth[y, x], low), high)


@each_pixel
def _transpose(y: int, x: int, planes: Planes, out: Planes) -> None:
    for plane in range(planes.shape[0]):
        out[plane, x, y] = planes[plane, y, x]


@each_pixel
def _list(y: int, x: int, mask: Mask, count: Array, indices: Array) -> None:
    if mask[y, x]:
        indices[cuda.atomic.add(count, 0, 1)] = y * mask.shape[1] + x


@each_pixel
def _either(y: int, x: int, first: Mask, second: Mask, out: Mask) -> None:
    out[y, x] = first[y, x] or second[y, x]
