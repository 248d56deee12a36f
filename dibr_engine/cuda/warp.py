"""Both warps. Threads meet only in the z-buffer's atomic maximum, whose result does not depend on their order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import cuda

from dibr_engine import warp
from dibr_engine.arrays import Array, Depth, Mask, Planes, Real
from dibr_engine.camera import Camera
from dibr_engine.cuda.arrays import DeviceArray, DeviceMask, DeviceView
from dibr_engine.cuda.loops import each_pixel, on_device, twin_of
from dibr_engine.cuda.planes import at
from dibr_engine.errors import DibrError
from dibr_engine.warp.general import cell_at, looked_up
from dibr_engine.warp.geometry import EMPTY, ZERO, Baseline, Projection, real
from dibr_engine.warp.ghosts import APART, fade_beside
from dibr_engine.warp.rows import row_cell
from dibr_engine.warp.sampling import PAD, Four, cubic_weights, locate, mixed, to_code
from dibr_engine.warp.surface import grown


@twin_of(warp.layers_for)
def _layers_for(source: DeviceView, count: int, camera: Camera) -> tuple[DeviceArray, DeviceArray]:
    shape = camera.size[::-1]
    return DeviceArray((count, 3, *shape), source.color.dtype), DeviceArray((count, *shape))


@twin_of(warp.warp_source)
def _warp_source(
    source: DeviceView, camera: Camera, baseline: Baseline, color: DeviceArray, depth: DeviceArray, *, grow: bool
) -> None:
    if baseline.curved:
        raise DibrError("--device cuda warps between pinhole cameras only; leave it out for other lenses")
    (step, tear), peak = warp.steps_of(baseline, grow=grow), np.float32(source.space.peak)
    surface, lost = DeviceArray(source.holes.shape), source.depth_holes
    _grow(surface.shape, source.inverse_depth, lost, lost.any(), step, surface)
    depth.fill(float(EMPTY))
    if baseline.rectified:
        _draw_in_rows(surface.shape, surface, baseline.parallax, baseline.offset, tear, depth)
        _fetch_in_rows(depth.shape, source.color, depth, baseline.parallax, baseline.offset, peak, color)
    else:
        _draw(surface.shape, surface, baseline.forward, tear, depth)
        _fetch(depth.shape, source.color, depth, baseline.backward, peak, color)
    if grow:
        _fade_ghosts(depth.shape, color, depth, tear, peak)


@twin_of(warp.with_holes)
def _with_holes(source: DeviceView, color: DeviceArray, depth: DeviceArray, camera: Camera) -> DeviceView:
    _mark_holes(depth.shape, color, depth, tuple(source.space.black), holes := DeviceMask(depth.shape))
    return DeviceView(color, source.space, depth, camera, holes, holes)


@on_device
def _known(depth: Depth, lost: Mask, some: bool, y: int, x: int) -> Real:
    return EMPTY if some and at(lost, y, x) else at(depth, y, x)


@each_pixel
def _grow(y: int, x: int, depth: Depth, lost: Mask, some: bool, step: Real, out: Depth) -> None:
    left, right = _known(depth, lost, some, y, x - 1), _known(depth, lost, some, y, x + 1)
    above, below = _known(depth, lost, some, y - 1, x), _known(depth, lost, some, y + 1, x)
    out[y, x] = grown(_known(depth, lost, some, y, x), left, right, above, below, step)


@on_device
def _raise(nearest: Depth, y: Real, x: Real, depth: Real) -> None:
    cuda.atomic.max(nearest, (np.uint32(y), np.uint32(x)), depth)


@each_pixel
def _draw_in_rows(y: int, x: int, surface: Depth, parallax: Real, offset: Real, tear: Real, nearest: Depth) -> None:
    west, east, width = at(surface, y, x - 1), at(surface, y, x + 1), real(surface.shape[1])
    first, count, start, slope = row_cell(real(x), west, surface[y, x], east, parallax, offset, tear, width)
    for k in range(np.int32(count)):
        _raise(nearest, y, first + real(k), start + slope * real(k))


@each_pixel
def _draw(y: int, x: int, surface: Depth, forward: Projection, tear: Real, nearest: Depth) -> None:
    beside = at(surface, y, x - 1), at(surface, y, x + 1), at(surface, y - 1, x), at(surface, y + 1, x)
    limits = real(nearest.shape[1]), real(nearest.shape[0])
    left, top, columns, rows, start, across, down = cell_at(
        forward, real(x), real(y), surface[y, x], beside, tear, limits
    )
    for j in range(np.int32(rows)):
        for i in range(np.int32(columns)):
            _raise(nearest, top + real(j), left + real(i), start + across * real(i) + down * real(j))


@on_device
def _along_row(plane: Array, y: int, first: int, weights: Four) -> Real:
    """`first` counts in a padded line."""
    x = first - PAD
    return mixed((at(plane, y, x), at(plane, y, x + 1), at(plane, y, x + 2), at(plane, y, x + 3)), weights)


@each_pixel
def _fetch_in_rows(
    y: int, x: int, color: Planes, nearest: Depth, parallax: Real, offset: Real, peak: Real, out: Planes
) -> None:
    first, fraction = locate(real(x) - (parallax * nearest[y, x] + offset), real(nearest.shape[1] - 1))
    for channel in range(3):
        out[channel, y, x] = to_code(_along_row(color[channel], y, first, cubic_weights(fraction)), peak)


@each_pixel
def _fetch(y: int, x: int, color: Planes, nearest: Depth, backward: Projection, peak: Real, out: Planes) -> None:
    column, row, across, down = looked_up(backward, x, y, nearest[y, x], color.shape[2], color.shape[1])
    weights, top = cubic_weights(across), row - PAD
    for channel in range(3):
        plane = color[channel]
        upper = _along_row(plane, top, column, weights), _along_row(plane, top + 1, column, weights)
        lower = _along_row(plane, top + 2, column, weights), _along_row(plane, top + 3, column, weights)
        out[channel, y, x] = to_code(mixed(upper + lower, cubic_weights(down)), peak)


@each_pixel
def _fade_ghosts(y: int, x: int, color: Planes, depth: Depth, tear: Real, peak: Real) -> None:
    """The first of some gaps that are close enough to change each other's ghosts takes them all, in order."""
    row, end = depth[y], x
    if row[x] > EMPTY:
        return
    for before in range(max(x - APART, 0), x):
        if row[before] <= EMPTY:
            return
    while x < min(end + APART, len(row)):
        if row[x] <= EMPTY:
            end = x
            while end < len(row) and row[end] <= EMPTY:
                end += 1
            fade_beside(color, row, y, x, end, tear, peak)
            x = end
        else:
            x += 1


@each_pixel
def _mark_holes(y: int, x: int, color: Planes, depth: Depth, black: Sequence[Any], holes: Mask) -> None:
    holes[y, x] = depth[y, x] <= EMPTY
    if holes[y, x]:
        color[0, y, x], color[1, y, x], color[2, y, x], depth[y, x] = black[0], black[1], black[2], ZERO
