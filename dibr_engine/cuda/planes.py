"""The steps of `dibr_engine.planes`."""

import functools
import math
from typing import Any

import numpy as np
from numba import cuda

from dibr_engine import planes
from dibr_engine.arrays import Array, Depth, Mask, Planes
from dibr_engine.cuda.arrays import DeviceArray, DeviceMask, nowhere
from dibr_engine.cuda.loops import each_pixel, on_device, twin_of
from dibr_engine.planes import WHOLE, Window, spans_of


@twin_of(planes.fitted)
def _fitted(plane: DeviceArray, size: tuple[int, int], window: Window = WHOLE) -> DeviceArray:
    lines = [(old, *span) for old, span in zip(plane.shape[-2:], spans_of(window, size[::-1]), strict=True)]
    if all(old == new == stop - start for old, new, start, stop in lines):
        return plane
    return _taken(plane, *(_nearest(*each) for each in lines))


@functools.lru_cache(32)
def _nearest(old: int, new: int, start: int, stop: int) -> DeviceArray:
    return DeviceArray.of(planes.fitted(np.arange(old, dtype=np.int32)[None], (new, 1))[0, start:stop])


@twin_of(planes.extended)
def _extended(array: DeviceArray, window: Window) -> DeviceArray:
    lines = spans_of(window, array.shape)
    if all(side == stop - start for side, start, stop in lines):
        return array
    return _taken(array, *(_clipped(*each) for each in lines))


@functools.lru_cache(32)
def _clipped(side: int, start: int, stop: int) -> DeviceArray:
    return DeviceArray.of(np.arange(side, dtype=np.int32).clip(start, stop - 1))


def _taken(array: DeviceArray, rows: DeviceArray, columns: DeviceArray) -> DeviceArray:
    shape, count = (rows.size, columns.size), math.prod(array.shape[:-2])
    out = type(array)((*array.shape[:-2], *shape), array.dtype)
    _take(shape, array.reshape(count, *array.shape[-2:]), rows, columns, out.reshape(count, *shape))
    return out


@each_pixel
def _take(y: int, x: int, source: Planes, rows: Array, columns: Array, out: Planes) -> None:
    for plane in range(out.shape[0]):
        out[plane, y, x] = source[plane, rows[y], columns[x]]


@twin_of(planes.extremes)
def _extremes(depth: DeviceArray) -> tuple[float, float]:
    return known_extremes(depth, nowhere(depth.shape))


def known_extremes(depth: DeviceArray, unknown: DeviceMask) -> tuple[float, float]:
    """The least and the greatest value outside a mask. It waits for the GPU."""
    _widen(depth.shape, depth, unknown, ends := DeviceArray.full((2,), -np.inf))
    low, high = np.asarray(ends).tolist()
    return -low, high


@each_pixel
def _widen(y: int, x: int, depth: Depth, unknown: Mask, ends: Array) -> None:
    if not unknown[y, x]:
        if -depth[y, x] > ends[0]:
            cuda.atomic.max(ends, 0, -depth[y, x])
        if depth[y, x] > ends[1]:
            cuda.atomic.max(ends, 1, depth[y, x])


@twin_of(planes.swollen)
def _swollen(depth: DeviceArray) -> DeviceArray:
    _swell(depth.shape, depth, out := DeviceArray(depth.shape))
    return out


@each_pixel
def _swell(y: int, x: int, depth: Depth, out: Depth) -> None:
    out[y, x] = around(depth, y, x)[1]


@on_device
def around(depth: Depth, y: int, x: int) -> tuple[Any, Any]:
    """The least and the greatest of 3x3 pixels."""
    low = high = depth[y, x]
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            low, high = min(low, at(depth, y + dy, x + dx)), max(high, at(depth, y + dy, x + dx))
    return low, high


@on_device
def at(plane: Array, y: int, x: int) -> Any:
    """The nearest pixel inside it."""
    row = min(max(np.int32(y), np.int32(0)), np.int32(plane.shape[0] - 1))
    column = min(max(np.int32(x), np.int32(0)), np.int32(plane.shape[1] - 1))
    return plane[np.uint32(row), np.uint32(column)]


@on_device
def mirrored(index: int, side: int) -> int:
    """OpenCV's usual border: reflected at the outermost pixel."""
    while not 0 <= index < side:
        index = 0 if side == 1 else -index if index < 0 else 2 * (side - 1) - index
    return index
