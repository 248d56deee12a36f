"""Finished views, converted and packed, so that only the picture that is wanted comes down."""

import functools
from collections.abc import Sequence

import numpy as np

from dibr_engine import anaglyph, color, layout, view
from dibr_engine.anaglyph import mixed_light
from dibr_engine.arrays import Array, Planes, Real
from dibr_engine.color import ColorSpace, transformed
from dibr_engine.cuda.arrays import DeviceArray, DeviceMask
from dibr_engine.cuda.loops import each_item, each_pixel, twin_of
from dibr_engine.layout import Arrangement
from dibr_engine.quality import metrics
from dibr_engine.warp.geometry import HALF, ZERO, real

view.transposed.register(DeviceArray, DeviceArray.transposed)
metrics.share_of.register(DeviceMask, lambda mask: mask.listed[0] / mask.size)


@twin_of(color.converted)
def _converted(planes: DeviceArray, matrix: Array, to: ColorSpace) -> DeviceArray:
    out = DeviceArray(planes.shape, to.dtype)
    _transform(planes.shape[1:], planes, tuple(map(tuple, matrix[:3])), np.float32(to.peak), out)
    return out


@each_pixel
def _transform(y: int, x: int, planes: Planes, matrix: Array, peak: Real, out: Planes) -> None:
    for channel in range(3):
        out[channel, y, x] = transformed(matrix[channel], planes[0, y, x], planes[1, y, x], planes[2, y, x], peak)


@twin_of(color.interleaved)
def _interleaved(planes: DeviceArray) -> Array:
    _interleave(planes.shape[1:], planes, out := DeviceArray((*planes.shape[1:], 3), planes.dtype))
    return np.asarray(out)


@each_pixel
def _interleave(y: int, x: int, planes: Planes, out: Array) -> None:
    for channel in range(3):
        out[y, x, channel] = planes[channel, y, x]


@twin_of(anaglyph.mixed)
def _mixed(left: DeviceArray, right: DeviceArray, peak: int) -> DeviceArray:
    out, count = DeviceArray(left.shape, left.dtype), left.size // 3
    _mix(count, left.reshape(3, count), right.reshape(3, count), *_tables(peak), out.reshape(3, count))
    return out


@functools.cache
def _tables(peak: int) -> list[DeviceArray]:
    return [DeviceArray.of(table) for table in anaglyph.tables(peak)]


@each_item
def _mix(i: int, left: Planes, right: Planes, matrices: Array, linear: Array, encoded: Array, out: Planes) -> None:
    mixed_light(i, left, right, matrices, linear, encoded, out)


@twin_of(layout.packed)
def _packed(first: DeviceArray, colors: Sequence[DeviceArray], arrangement: Arrangement) -> DeviceArray:
    if len(colors) == 1:
        return first
    if arrangement.layout == "interlaced":
        _interlace(first.shape[1:], *colors, out := DeviceArray(first.shape, first.dtype))
        return out
    places = arrangement.pack([np.full((1, 1), number) for number in range(len(colors))])
    height, width = shape = arrangement.tile_shape(first.shape[1:])
    out = DeviceArray((3, height * places.shape[0], width * places.shape[1]), first.dtype)
    for (row, column), number in np.ndenumerate(places):
        (_place if shape == first.shape[1:] else _squeeze)(
            shape, colors[number], row * height, column * width, shape, out
        )
    return out


@each_pixel
def _interlace(y: int, x: int, left: Planes, right: Planes, out: Planes) -> None:
    for channel in range(3):
        out[channel, y, x] = right[channel, y, x] if y % 2 else left[channel, y, x]


@each_pixel
def _place(y: int, x: int, planes: Planes, top: int, left: int, _: tuple[int, int], out: Planes) -> None:
    for channel in range(3):
        out[channel, top + y, left + x] = planes[channel, y, x]


@each_pixel
def _squeeze(y: int, x: int, planes: Planes, top: int, left: int, shape: tuple[int, int], out: Planes) -> None:
    """The mean over the area that a pixel stands for."""
    (rows, columns), (_, height, width) = shape, planes.shape
    for channel in range(3):
        total = ZERO
        for j in range(y * height // rows, -(-(y + 1) * height // rows)):
            down = min((j + 1) * rows, (y + 1) * height) - max(j * rows, y * height)
            for i in range(x * width // columns, -(-(x + 1) * width // columns)):
                across = min((i + 1) * columns, (x + 1) * width) - max(i * columns, x * width)
                total += real(down) / real(height) * real(across) / real(width) * np.float32(planes[channel, j, i])
        out[channel, top + y, left + x] = total + HALF
