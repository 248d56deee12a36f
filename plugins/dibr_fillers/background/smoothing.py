"""Blur the rays' estimate more the further it is from what is known, which leaves no streaks."""

import numpy as np

from dibr_engine import Array, Real, helper, kernel
from dibr_fillers.background.rays import HALF, ONE, Canvas

WIDEST = 16  # The spacing of the first pass's 3x3 taps. Each further pass halves it.
REACH = np.float32(0.7)  # A pass touches a pixel if its spacing is within this share of the pixel's clearance.


@helper
def reach_of(clearance: Real) -> Real:
    return max(clearance * REACH, ONE)


@helper
def _tap(canvas: Canvas, y: Real, x: Real, limit: Real, weight: int, sums: tuple[int, ...]) -> tuple[int, ...]:
    color = canvas.color
    weight *= (canvas.depth[y, x] <= limit) & (not canvas.holes[y, x])
    a, b, c, total = sums
    return (
        a + weight * np.int32(color[0, y, x]),
        b + weight * np.int32(color[1, y, x]),
        c + weight * np.int32(color[2, y, x]),
        total + weight,
    )


@helper
def background_mean(canvas: Canvas, y: int, x: int, spacing: int) -> tuple[Real, Real, Real]:
    """The binomial mean of the 3x3 taps around a pixel that are not in front of it, ready to be truncated."""
    height, width = canvas.depth.shape
    limit = canvas.depth[y, x] + canvas.tolerance + canvas.tolerance
    left, middle, right = np.uint32(max(x - spacing, 0)), np.uint32(x), np.uint32(min(x + spacing, width - 1))
    sums: tuple[int, ...] = (0, 0, 0, 0)
    for dy in range(-1, 2):
        row, weight = np.uint32(min(max(y + dy * spacing, 0), height - 1)), 2 - abs(dy)
        sums = _tap(canvas, row, left, limit, weight, sums)
        sums = _tap(canvas, row, middle, limit, 2 * weight, sums)
        sums = _tap(canvas, row, right, limit, weight, sums)
    scale = ONE / np.float32(sums[3])
    return np.float32(sums[0]) * scale + HALF, np.float32(sums[1]) * scale + HALF, np.float32(sums[2]) * scale + HALF


@helper
def _smooth_once(canvas: Canvas, pixels: Array, reach: Array, spacing: int, means: Array) -> None:
    for i in range(len(pixels)):
        if reach[i] >= spacing:
            means[i, 0], means[i, 1], means[i, 2] = background_mean(canvas, pixels[i, 0], pixels[i, 1], spacing)
    for i in range(len(pixels)):
        if reach[i] >= spacing:
            for channel in range(3):
                canvas.color[channel, pixels[i, 0], pixels[i, 1]] = means[i, channel]


@kernel
def smooth(canvas: Canvas, rows: Array, ends: Array, clearance: Array) -> None:
    """Strike the pixels that have a `clearance` from the holes, and smooth them."""
    pixels, reach = np.empty((len(clearance), 2), np.uint32), np.empty(len(clearance), np.float32)
    holes, index, count = canvas.holes, 0, 0
    for i in range(len(rows)):
        for x in range(ends[i, 0] + 1, ends[i, 1]):
            if clearance[index]:
                pixels[count, 0], pixels[count, 1], reach[count] = rows[i], x, reach_of(clearance[index])
                holes[rows[i], x] = False
                count += 1
            index += 1
    means, spacing = np.empty((count, 3), canvas.color.dtype), WIDEST
    while spacing:
        _smooth_once(canvas, pixels[:count], reach, spacing, means)
        spacing //= 2
