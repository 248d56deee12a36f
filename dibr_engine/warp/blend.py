"""Several warped sources (layers) in, one view out."""

from collections.abc import Sequence

import cv2
import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.camera import Camera
from dibr_engine.compiled import helper, kernel
from dibr_engine.view import View
from dibr_engine.warp.geometry import EMPTY, HALF, ONE, ZERO, clamp
from dibr_engine.warp.sampling import to_code

# Layers within this many pixels of parallax of the nearest one show the same surface.
AGREE_PIXELS = np.float32(4)
# Next to its own holes a layer may hold the occluder's colour, so it gives way to the others there.
DOUBT = np.float32(0.25)
# Exposure is measured on one pixel in each square of this side.
CELL = 8
_EXPOSURE_SPREAD = 0.04  # Of the picture's width: wide enough to average out texture, and still follow vignetting.
_EXPOSURE_LIMIT = 0.05  # Of the peak value. A larger difference is a mismatch, and counts only this much.


def proximity(sources: Sequence[View], camera: Camera) -> Array:
    """Each source's weight: the inverse of its distance from `camera`, which is linear between two sources."""
    distances = np.array([np.linalg.norm(source.camera.center - camera.center) for source in sources])
    weights = 1 / np.maximum(distances, max(distances.max() * 1e-6, 1e-30))
    return (weights / weights.sum()).astype(np.float32)


def blend(
    colors: Array, depths: Array, weights: Array, fades: Array, pixel: Real, peak: int, *, plain: bool
) -> tuple[Planes, Depth]:
    """Average the layers that show the nearest surface. `pixel` is the inverse depth of one pixel of parallax.

    A layer whose fade is under 1 hides the others only by that share.
    """
    tolerance = AGREE_PIXELS * pixel
    offsets = np.zeros(colors[:, :, ::CELL, ::CELL].shape, np.float32)
    if not plain:
        _even_out_exposure(colors, depths, weights, tolerance, peak, offsets)
    color, depth = np.empty_like(colors[0]), np.empty_like(depths[0])
    _blend(colors, depths, offsets, weights, fades, tolerance, ONE if plain else DOUBT, np.float32(peak), color, depth)
    return color, depth


def _even_out_exposure(
    colors: Array, depths: Array, weights: Array, tolerance: Real, peak: int, offsets: Array
) -> None:
    """Find the smooth `offsets` that bring each layer to the blend, so that no seam shows where one layer ends."""
    shared = np.zeros(offsets[:, 0].shape, np.float32)
    _compare_layers(colors, depths, weights, tolerance, np.float32(_EXPOSURE_LIMIT * peak), offsets, shared)
    box = (2 * round(_EXPOSURE_SPREAD * offsets.shape[3]) + 1,) * 2

    def spread(grid: Array) -> Array:
        # The small share of the overall mean takes over far from any overlap.
        return cv2.blur(cv2.blur(grid, box), box) + np.float32(0.01) * grid.mean()

    for layer, overlap in zip(offsets, shared, strict=True):
        support = np.maximum(spread(overlap), 1e-9)
        for plane in layer:
            plane[:] = spread(plane) / support


@helper
def agrees(depth: Real, nearest: Real, tolerance: Real) -> bool:
    return (depth > EMPTY) & (nearest - depth <= tolerance)


@kernel
def _compare_layers(
    colors: Array, depths: Array, weights: Array, tolerance: Real, limit: Real, differences: Array, shared: Array
) -> None:
    layers, rows, columns = shared.shape
    for i in range(rows):
        for j in range(columns):
            y, x = i * CELL, j * CELL
            nearest, total, count = EMPTY, ZERO, 0
            for k in range(layers):
                nearest = max(nearest, depths[k, y, x])
            for k in range(layers):
                if agrees(depths[k, y, x], nearest, tolerance):
                    total, count = total + weights[k], count + 1
            if count < 2:
                continue
            for k in range(layers):
                shared[k, i, j] = agrees(depths[k, y, x], nearest, tolerance)
            for channel in range(3):
                mean = ZERO
                for k in range(layers):
                    mean += shared[k, i, j] * weights[k] / total * np.float32(colors[k, channel, y, x])
                for k in range(layers):
                    difference = mean - np.float32(colors[k, channel, y, x])
                    differences[k, channel, i, j] = shared[k, i, j] * clamp(difference, -limit, limit)


@helper
def _weigh_row(depth: Depth, y: int, nearest: Array, weight: Real, tolerance: Real, doubt: Real, out: Array) -> None:
    above, row, below = depth[max(y - 1, 0)], depth[y], depth[min(y + 1, depth.shape[0] - 1)]
    for x in range(row.size):
        out[x] = weight if agrees(row[x], nearest[x], tolerance) else ZERO
    for x in range(row.size - 2):
        out[x + 1] *= ONE if min(min(row[x], row[x + 2]), min(above[x + 1], below[x + 1])) > EMPTY else doubt


@helper
def _let_in_front(row: Array, fade: Real, tolerance: Real, total: Array, nearest: Array, weight: Array) -> None:
    """Where a fading layer alone shows something nearer, it gets the share `fade` of the colour."""
    for x in range(row.size):
        if row[x] - nearest[x] > tolerance:
            weight[x] = total[x] * fade / (ONE - fade)
            nearest[x] = row[x] if fade > HALF else nearest[x]


@kernel
def _blend(
    colors: Array,
    depths: Array,
    offsets: Array,
    weights: Array,
    fades: Array,
    tolerance: Real,
    doubt: Real,
    peak: Real,
    out_color: Planes,
    out_depth: Depth,
) -> None:
    layers, height, width = depths.shape
    weight, sums = np.empty(width, np.float32), np.empty((4, width), np.float32)
    exposure = np.empty((layers * 3, width), np.float32)
    total, order = sums[3], np.argsort(-fades, kind="mergesort")
    for y in range(height):
        nearest = out_depth[y]
        nearest[:] = EMPTY
        for k in order:
            seen, firm = depths[k, y], fades[k] >= ONE
            for x in range(width):
                nearest[x] = max(nearest[x], seen[x]) if firm | (nearest[x] <= EMPTY) else nearest[x]
        sums[:] = ZERO
        for k in order:
            _weigh_row(depths[k], y, nearest, weights[k], tolerance, doubt, weight)
            if fades[k] < ONE:
                _let_in_front(depths[k, y], fades[k], tolerance, total, nearest, weight)
            for x in range(width):
                total[x] += weight[x]
            for channel in range(3):
                row, offset, mixed = colors[k, channel, y], exposure[3 * k + channel], sums[channel]
                if y % CELL == 0:
                    for x in range(width):
                        offset[x] = offsets[k, channel, y // CELL, x // CELL]
                for x in range(width):
                    mixed[x] += weight[x] * (np.float32(row[x]) + offset[x])
        for channel in range(3):
            mixed, out = sums[channel], out_color[channel, y]
            for x in range(width):
                out[x] = to_code(mixed[x] / max(total[x], -ONE / EMPTY), peak)
