"""What another frame shows at a point of the view that is being filled."""

from typing import NamedTuple

import numpy as np

from dibr_engine import Array, Depth, Mask, Planes, Real, cubic_weights, helper

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
NEAR = np.float32(0.01)  # Closer to a camera than this share of its distance from the view, a point is clipped.
TRIES = 3  # Each moves the point along its ray to the depth that the last one found.
SAME_COLOR = np.float32(0.06)  # Of the peak, in a channel.
Color = tuple[Real, Real, Real]


class Sight(NamedTuple):
    color: Planes
    depth: Depth
    unknown: Mask
    matrix: Array  # 4x4 float32, from the view's (x, y, 1, inverse depth) to this frame's.
    gain: Real  # Brings its colour to the view's exposure.
    black: Array
    peak: Real
    pixel: Real  # The inverse depth of one pixel of parallax.


@helper
def place(sight: Sight, x: Real, y: Real, depth: Real) -> tuple[bool, Real, Real, Real, Real]:
    """Whether a point of the view falls inside the frame, its x, y and depth there, and the projection's scale."""
    m, (height, width) = sight.matrix, sight.depth.shape
    distance = m[2, 0] * x + m[2, 1] * y + m[2, 2] + m[2, 3] * depth
    scale = ONE / max(distance, NEAR)
    u = (m[0, 0] * x + m[0, 1] * y + m[0, 2] + m[0, 3] * depth) * scale
    v = (m[1, 0] * x + m[1, 1] * y + m[1, 2] + m[1, 3] * depth) * scale
    inside = (u > -HALF) & (u + HALF < np.float32(width)) & (v > -HALF) & (v + HALF < np.float32(height))
    return inside & (distance > NEAR), u, v, (m[3, 0] * x + m[3, 1] * y + m[3, 2] + m[3, 3] * depth) * scale, scale


@helper
def nearest_around(depth: Depth, row: int, column: int, r: int) -> Real:
    """The nearest of the four depths that lie `r` pixels from a pixel."""
    height, width = depth.shape
    across = max(depth[row, max(column - r, 0)], depth[row, min(column + r, width - 1)])
    return max(across, max(depth[max(row - r, 0), column], depth[min(row + r, height - 1), column]))


@helper
def find(sight: Sight, x: Real, y: Real, depth: Real, limit: Real, r: int) -> tuple[bool, bool, Real, Real, Real]:
    """Look on a pixel's ray, from `depth`, for a surface that the frame shows and that is no nearer than `limit`.

    Returns whether there is one, whether it is also `r` pixels clear of anything nearer, its place in the frame, and
    its inverse depth in the view.
    """
    m = sight.matrix
    for _ in range(TRIES):
        inside, u, v, expected, scale = place(sight, x, y, depth)
        if not inside:
            break
        rate = max((m[3, 3] - expected * m[2, 3]) * scale, NEAR)  # Its depth for one of the view's.
        row, column = int(v + HALF), int(u + HALF)
        there, nearest = sight.depth[row, column], expected + (limit - depth) * rate
        if there > nearest or sight.unknown[row, column]:
            break
        change = (there - expected) / rate
        if abs(change) < HALF * sight.pixel:
            clear = nearest_around(sight.depth, row, column, r) <= max(nearest, there + sight.pixel)
            slide = change * scale
            return True, clear, u + (m[0, 3] - u * m[2, 3]) * slide, v + (m[1, 3] - v * m[2, 3]) * slide, depth + change
        depth += change
    return False, False, ZERO, ZERO, ZERO


@helper
def pixel_color(sight: Sight, u: Real, v: Real) -> Color:
    """The colour of the pixel that is closest to a place in the frame, at the view's exposure."""
    height, width = sight.depth.shape
    y, x = max(min(int(v + HALF), height - 1), 0), max(min(int(u + HALF), width - 1), 0)
    color, gain, black = sight.color, sight.gain, sight.black
    return (
        black[0] + gain * (color[0, y, x] - black[0]),
        black[1] + gain * (color[1, y, x] - black[1]),
        black[2] + gain * (color[2, y, x] - black[2]),
    )


@helper
def difference(first: Color, second: Color) -> Real:
    """The mean over the channels."""
    return (abs(first[0] - second[0]) + abs(first[1] - second[1]) + abs(first[2] - second[2])) * np.float32(1 / 3)


@helper
def sample(sight: Sight, u: Real, v: Real, out: Array) -> None:
    """The bicubic colour at a place in the frame, at the view's exposure."""
    height, width = sight.depth.shape
    u, v = min(max(u, ZERO), np.float32(width - 1)), min(max(v, ZERO), np.float32(height - 1))
    x, y = int(u), int(v)
    (a, b, c, d), down = cubic_weights(u - np.float32(x)), cubic_weights(v - np.float32(y))
    x0, x1, x2, x3 = (
        np.uint32(max(x - 1, 0)),
        np.uint32(x),
        np.uint32(min(x + 1, width - 1)),
        np.uint32(min(x + 2, width - 1)),
    )
    for channel in range(3):
        total = ZERO
        for j in range(4):
            row = sight.color[channel, np.uint32(min(max(y + j - 1, 0), height - 1))]
            total += down[j] * (
                a * np.float32(row[x0]) + b * np.float32(row[x1]) + c * np.float32(row[x2]) + d * np.float32(row[x3])
            )
        out[channel] = sight.black[channel] + sight.gain * (total - sight.black[channel])
