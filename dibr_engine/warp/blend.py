"""Several warped sources (layers) in, one view out."""

from collections.abc import Sequence
from functools import singledispatch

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
EVERYWHERE = np.float32(0.01)  # This share of the overall mean takes over far from any overlap.
LEAST_SUPPORT = np.float32(1e-9)


def proximity(sources: Sequence[View], camera: Camera) -> Array:
    """Each source's weight: the inverse of its distance from `camera`, which is linear between two sources."""
    distances = np.array([np.linalg.norm(source.camera.center - camera.center) for source in sources])
    weights = 1 / np.maximum(distances, max(distances.max() * 1e-6, 1e-30))
    return (weights / weights.sum()).astype(np.float32)


@singledispatch
def blend(
    colors: Array, depths: Array, weights: Array, fades: Array, pixel: Real, peak: int, *, plain: bool
) -> tuple[Planes, Depth]:
    """Average the layers that show the nearest surface. `pixel` is the inverse depth of one pixel of parallax.

    A layer whose fade is under 1 hides the others only by that share.
    """
    tolerance = AGREE_PIXELS * pixel
    # For each layer, three offsets and how much it shares with the others.
    grids = np.zeros((len(depths), 4, *depths[0, ::CELL, ::CELL].shape), np.float32)
    if not plain:
        _compare_layers(colors, depths, weights, tolerance, exposure_limit(peak), grids)
        _spread(grids)
    color, depth = np.empty_like(colors[0]), np.empty_like(depths[0])
    limits = tolerance, ONE if plain else DOUBT, np.float32(peak)
    _blend(colors, depths, grids, weights, fades, order_of(fades), *limits, color, depth)
    return color, depth


def order_of(fades: Array) -> Array:
    return np.argsort(-fades, kind="stable")


def exposure_limit(peak: int) -> Real:
    return np.float32(_EXPOSURE_LIMIT * peak)


def exposure_radius(columns: int) -> int:
    return round(_EXPOSURE_SPREAD * columns)


def _spread(grids: Array) -> None:
    """Make the offsets that bring each layer to the blend smooth, so that no seam shows where one layer ends."""
    box = (2 * exposure_radius(grids.shape[3]) + 1,) * 2
    for layer in grids:
        for grid in layer:
            grid[:] = cv2.blur(cv2.blur(grid, box), box) + EVERYWHERE * grid.mean()
        layer[:3] /= np.maximum(layer[3], LEAST_SUPPORT)


@helper
def agrees(depth: Real, nearest: Real, tolerance: Real) -> bool:
    return (depth > EMPTY) & (nearest - depth <= tolerance)


@helper
def compare_cell(
    i: int, j: int, colors: Array, depths: Array, weights: Array, tolerance: Real, limit: Real, grids: Array
) -> None:
    layers, y, x = len(depths), i * CELL, j * CELL
    nearest, total, count = EMPTY, ZERO, 0
    for k in range(layers):
        nearest = max(nearest, depths[k, y, x])
    for k in range(layers):
        if agrees(depths[k, y, x], nearest, tolerance):
            total, count = total + weights[k], count + 1
    if count < 2:
        return
    for k in range(layers):
        grids[k, 3, i, j] = agrees(depths[k, y, x], nearest, tolerance)
    for channel in range(3):
        mean = ZERO
        for k in range(layers):
            mean += grids[k, 3, i, j] * weights[k] / total * np.float32(colors[k, channel, y, x])
        for k in range(layers):
            grids[k, channel, i, j] = grids[k, 3, i, j] * clamp(
                mean - np.float32(colors[k, channel, y, x]), -limit, limit
            )


@kernel
def _compare_layers(colors: Array, depths: Array, weights: Array, tolerance: Real, limit: Real, grids: Array) -> None:
    for i in range(grids.shape[2]):
        for j in range(grids.shape[3]):
            compare_cell(i, j, colors, depths, weights, tolerance, limit, grids)


@helper
def nearer(nearest: Real, seen: Real, fade: Real) -> Real:
    """A layer that is coming or going counts only where those before it show nothing."""
    return max(nearest, seen) if (fade >= ONE) | (nearest <= EMPTY) else nearest


@helper
def doubted(left: Real, right: Real, above: Real, below: Real, doubt: Real) -> Real:
    return ONE if min(min(left, right), min(above, below)) > EMPTY else doubt


@helper
def in_front(seen: Real, fade: Real, tolerance: Real, total: Real, weight: Real, nearest: Real) -> tuple[Real, Real]:
    """Where a fading layer alone shows something nearer, it gets the share `fade` of the colour."""
    if seen - nearest > tolerance:
        return total * fade / (ONE - fade), seen if fade > HALF else nearest
    return weight, nearest


@helper
def blended(total: Real, weights: Real, peak: Real) -> Real:
    return to_code(total / max(weights, -ONE / EMPTY), peak)


@helper
def _weigh_row(depth: Depth, y: int, nearest: Array, weight: Real, tolerance: Real, doubt: Real, out: Array) -> None:
    above, row, below = depth[max(y - 1, 0)], depth[y], depth[min(y + 1, depth.shape[0] - 1)]
    for x in range(row.size):
        out[x] = weight if agrees(row[x], nearest[x], tolerance) else ZERO
    for x in range(row.size - 2):
        out[x + 1] *= doubted(row[x], row[x + 2], above[x + 1], below[x + 1], doubt)


@kernel
def _blend(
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
    layers, height, width = depths.shape
    weight, sums = np.empty(width, np.float32), np.empty((4, width), np.float32)
    exposure = np.empty((layers * 3, width), np.float32)
    total = sums[3]
    for y in range(height):
        nearest = out_depth[y]
        nearest[:] = EMPTY
        for k in order:
            seen, fade = depths[k, y], fades[k]
            for x in range(width):
                nearest[x] = nearer(nearest[x], seen[x], fade)
        sums[:] = ZERO
        for k in order:
            _weigh_row(depths[k], y, nearest, weights[k], tolerance, doubt, weight)
            for x in range(width if fades[k] < ONE else 0):
                weight[x], nearest[x] = in_front(depths[k, y, x], fades[k], tolerance, total[x], weight[x], nearest[x])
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
                out[x] = blended(mixed[x], total[x], peak)
