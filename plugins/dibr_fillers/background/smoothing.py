"""Blur the rays' estimate more the further it is from what is known, which leaves no streaks."""

import numpy as np

from dibr_engine import Array, Depth, Mask, Planes, Real, helper, kernel

WIDEST = 16  # The spacing of the first pass's 3x3 taps. Each further pass halves it.
REACH = np.float32(0.7)  # A pass touches a pixel if its spacing is within this share of the pixel's clearance.


@helper
def background_mean(
    color: Planes, depth: Depth, left: Mask, y: int, x: int, spacing: int, tolerance: Real
) -> tuple[Real, Real, Real]:
    """The binomial mean of the 3x3 taps around a pixel that are not in front of it."""
    height, width = depth.shape
    limit = depth[y, x] + tolerance + tolerance
    a = b = c = count = 0
    for dy in range(-1, 2):
        row = np.uint32(min(max(y + dy * spacing, 0), height - 1))
        for dx in range(-1, 2):
            column = np.uint32(min(max(x + dx * spacing, 0), width - 1))
            use = (2 - abs(dx)) * (2 - abs(dy)) * ((depth[row, column] <= limit) & (not left[row, column]))
            a, b, c = a + use * color[0, row, column], b + use * color[1, row, column], c + use * color[2, row, column]
            count += use
    scale, half = np.float32(1) / np.float32(count), np.float32(0.5)
    return np.float32(a) * scale + half, np.float32(b) * scale + half, np.float32(c) * scale + half


@kernel
def smooth(
    color: Planes, depth: Depth, left: Mask, rows: Array, ends: Array, clearance: Array, tolerance: Real
) -> None:
    ys, xs = np.empty(len(clearance), np.uint32), np.empty(len(clearance), np.uint32)
    means = np.empty((len(clearance), 3), color.dtype)
    spacing = WIDEST
    while spacing:
        index = count = 0
        for i in range(len(rows)):
            for x in range(ends[i, 0] + 1, ends[i, 1]):
                if clearance[index] and (spacing == 1 or clearance[index] * REACH >= spacing):
                    ys[count], xs[count] = rows[i], x
                    a, b, c = background_mean(color, depth, left, rows[i], x, spacing, tolerance)
                    means[count, 0], means[count, 1], means[count, 2] = a, b, c
                    count += 1
                index += 1
        for k in range(count):
            for channel in range(3):
                color[channel, ys[k], xs[k]] = means[k, channel]
        spacing //= 2
