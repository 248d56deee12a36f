"""Blending."""

import functools

import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.cuda.arrays import DeviceArray
from dibr_engine.cuda.loops import each_item, each_pixel, twin_of
from dibr_engine.cuda.planes import at, mirrored
from dibr_engine.warp.blend import (
    AGREE_PIXELS,
    CELL,
    DOUBT,
    EVERYWHERE,
    LEAST_SUPPORT,
    agrees,
    blend,
    blended,
    compare_cell,
    doubted,
    exposure_limit,
    exposure_radius,
    in_front,
    nearer,
    order_of,
)
from dibr_engine.warp.geometry import EMPTY, ONE, ZERO


@twin_of(blend)
def _blend(
    colors: DeviceArray, depths: DeviceArray, weights: Array, fades: Array, pixel: Real, peak: int, *, plain: bool
) -> tuple[DeviceArray, DeviceArray]:
    tolerance, (layers, height, width) = AGREE_PIXELS * pixel, depths.shape
    says, firmness = _constant(tuple(weights)), _constant(tuple(fades))
    # For each layer, three offsets and how much it shares with the others.
    grids = DeviceArray.full((layers, 4, -(-height // CELL), -(-width // CELL)), 0)
    if not plain:
        _compare(grids.shape[2:], colors, depths, says, tolerance, exposure_limit(peak), grids)
        _spread(grids.reshape(4 * layers, *grids.shape[2:]))
    color, depth, order = (
        DeviceArray(colors.shape[1:], colors.dtype),
        DeviceArray((height, width)),
        order_of(fades),
    )
    limits = tolerance, ONE if plain else DOUBT, np.float32(peak)
    _mix(depth.shape, colors, depths, grids, says, firmness, _constant(tuple(order), np.int32), *limits, color, depth)
    return color, depth


@functools.lru_cache(64)
def _constant(values: tuple[float, ...], dtype: type = np.float32) -> DeviceArray:
    return DeviceArray.of(np.array(values, dtype))


@each_pixel
def _compare(
    i: int, j: int, colors: Array, depths: Array, weights: Array, tolerance: Real, limit: Real, grids: Array
) -> None:
    compare_cell(i, j, colors, depths, weights, tolerance, limit, grids)


def _spread(grids: DeviceArray) -> None:
    count, rows, columns = grids.shape
    _sum_rows((count, rows), grids, sums := DeviceArray((count, rows)))
    _average(count, sums, np.float32(rows * columns), means := DeviceArray((count,)))
    other, radius = DeviceArray(grids.shape), exposure_radius(columns)
    for _ in range(2):
        _box((rows, columns), grids, radius, 0, 1, other)
        _box((rows, columns), other, radius, 1, 0, grids)
    _normalise((rows, columns), grids, means)


@each_pixel
def _sum_rows(grid: int, y: int, grids: Array, sums: Array) -> None:
    total = ZERO
    for x in range(grids.shape[2]):
        total += grids[grid, y, x]
    sums[grid, y] = total


@each_item
def _average(grid: int, sums: Array, cells: Real, means: Array) -> None:
    total = ZERO
    for y in range(sums.shape[1]):
        total += sums[grid, y]
    means[grid] = total / cells


@each_pixel
def _box(y: int, x: int, grids: Array, radius: int, dy: int, dx: int, out: Array) -> None:
    for grid in range(grids.shape[0]):
        total = ZERO
        for k in range(-radius, radius + 1):
            total += grids[grid, mirrored(y + k * dy, grids.shape[1]), mirrored(x + k * dx, grids.shape[2])]
        out[grid, y, x] = total / np.float32(2 * radius + 1)


@each_pixel
def _normalise(y: int, x: int, grids: Array, means: Array) -> None:
    for layer in range(grids.shape[0] // 4):
        support = max(grids[4 * layer + 3, y, x] + EVERYWHERE * means[4 * layer + 3], LEAST_SUPPORT)
        for grid in range(4 * layer, 4 * layer + 3):
            grids[grid, y, x] = (grids[grid, y, x] + EVERYWHERE * means[grid]) / support


@each_pixel
def _mix(
    y: int,
    x: int,
    colors: Array,
    depths: Array,
    offsets: Array,
    weights: Array,
    fades: Array,
    order: Array,
    tolerance: Real,
    doubt: Real,
    peak: Real,
    out_color: Planes,
    out_depth: Depth,
) -> None:
    nearest, i, j = EMPTY, y // CELL, x // CELL
    for k in order:
        nearest = nearer(nearest, depths[k, y, x], fades[k])
    a = b = c = total = ZERO
    for k in order:
        layer, seen = depths[k], depths[k, y, x]
        weight = weights[k] if agrees(seen, nearest, tolerance) else ZERO
        if 0 < x < layer.shape[1] - 1:
            weight *= doubted(layer[y, x - 1], layer[y, x + 1], at(layer, y - 1, x), at(layer, y + 1, x), doubt)
        if fades[k] < ONE:
            weight, nearest = in_front(seen, fades[k], tolerance, total, weight, nearest)
        total += weight
        a += weight * (np.float32(colors[k, 0, y, x]) + offsets[k, 0, i, j])
        b += weight * (np.float32(colors[k, 1, y, x]) + offsets[k, 1, i, j])
        c += weight * (np.float32(colors[k, 2, y, x]) + offsets[k, 2, i, j])
    out_color[0, y, x], out_color[1, y, x] = blended(a, total, peak), blended(b, total, peak)
    out_color[2, y, x], out_depth[y, x] = blended(c, total, peak), nearest
