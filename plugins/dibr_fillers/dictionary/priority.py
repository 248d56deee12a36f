"""The filling order: equations (1) to (6)."""

import numpy as np

from dibr_engine import Mask, Real, helper
from dibr_fillers.dictionary.canvas import Canvas, around

ZERO, ONE = np.float32(0), np.float32(1)
# The data term is 0 on flat ground, and the Z-distance term at the deepest step. Either would erase the other two.
FLOOR = 0.01
GRADIENT_RADIUS = 2


@helper
def on_front(known: Mask, y: int, x: int) -> bool:
    """Whether a hole pixel has a known neighbour."""
    height, width = known.shape
    above, below = known[max(y - 1, 0), x], known[min(y + 1, height - 1), x]
    return above | below | known[y, max(x - 1, 0)] | known[y, min(x + 1, width - 1)]


@helper
def survey(canvas: Canvas, y: int, x: int) -> tuple[int, Real, Real]:
    """A patch's number of known background pixels, and its farthest and nearest depth."""
    top, bottom = around(y, canvas.radius, canvas.known.shape[0])
    left, right = around(x, canvas.radius, canvas.known.shape[1])
    limit, background, farthest, nearest = canvas.limit[y, x], 0, ONE, ZERO
    for row in range(top, bottom):
        depths, knowns = canvas.depth[row, left:right], canvas.known[row, left:right]
        for i in range(right - left):
            depth, counts = depths[i], knowns[i] | canvas.depth_complete
            background += knowns[i] & (depth <= limit)
            farthest, nearest = min(farthest, depth if counts else ONE), max(nearest, depth if counts else ZERO)
    return background, farthest, nearest


@helper
def confidence_term(background: int, radius: int) -> float:
    """Equations (2) and (3): the share of the patch that is known background."""
    return background / (2 * radius + 1) ** 2


@helper
def data_term(canvas: Canvas, y: int, x: int) -> float:
    """Equation (4): how strongly an isophote runs into the hole.

    The gradient is the slope of a plane through the known pixels close by, and the normal points at their centroid.
    """
    top, bottom = around(y, GRADIENT_RADIUS, canvas.known.shape[0])
    left, right = around(x, GRADIENT_RADIUS, canvas.known.shape[1])
    n = sx = sy = sxx = sxy = syy = 0
    total = along_x = along_y = 0.0
    for row in range(top, bottom):
        for column in range(left, right):
            if canvas.known[row, column]:
                dx, dy, value = column - x, row - y, 0.0
                for channel in range(len(canvas.luma)):
                    value += canvas.luma[channel] * canvas.values[channel, row, column]
                n, sx, sy, sxx, sxy, syy = n + 1, sx + dx, sy + dy, sxx + dx * dx, sxy + dx * dy, syy + dy * dy
                total, along_x, along_y = total + value, along_x + value * dx, along_y + value * dy
    xx, xy, yy = n * sxx - sx * sx, n * sxy - sx * sy, n * syy - sy * sy
    determinant, length = xx * yy - xy * xy, np.sqrt(sx * sx + sy * sy)
    if determinant == 0 or length == 0:
        return 0.0
    along_x, along_y = n * along_x - total * sx, n * along_y - total * sy
    gx, gy = (yy * along_x - xy * along_y) / determinant, (xx * along_y - xy * along_x) / determinant
    return abs(gx * sy - gy * sx) / length


@helper
def z_distance_term(farthest: Real, nearest: Real, far_over_near: Real) -> float:
    """Equation (5) with (6) put in, for inverse depths from 0 to 1. With a ratio of 1, it is linear in those."""
    scale = (1 + farthest * (far_over_near - 1)) * (1 + nearest * (far_over_near - 1))
    return max(1 - far_over_near * (nearest - farthest) / scale, FLOOR)


@helper
def patch_priority(canvas: Canvas, y: int, x: int) -> float:
    """Equation (1)."""
    background, farthest, nearest = survey(canvas, y, x)
    confidence = confidence_term(background, canvas.radius)
    return confidence * max(data_term(canvas, y, x), FLOOR) * z_distance_term(farthest, nearest, canvas.far_over_near)
