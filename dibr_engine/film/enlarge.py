"""Small depth, enlarged so that its edges fall on the colour's.

Smooth parts are interpolated. Near a step, each pixel takes the weighted median of the nine samples around it.
"""

import cv2
import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.view import Picture

ONE, HALF = np.float32(1), np.float32(0.5)
# In pixels of parallax: the least step, the distance from both neighbours at which a sample is half a mix of two
# surfaces, and how far the median must lie from the interpolation to replace it.
STEP, MIXED, AGREED = np.float32(1.5), np.float32(0.5), np.float32(0.3)
_LIKE = 0.06  # The difference in colour, as a share of the peak, at which a sample's weight is halved.
SLACK = np.float32(0.1)  # Of the step. Beyond it, a sample weighs less the further it is from the interpolation.
QUANTILE = np.float32(0.55)  # Foreground that is left behind shows more than background that is carried along.


def enlarge(depth: Depth, picture: Picture, pixel: float) -> Depth:
    """`pixel` is the inverse depth of one pixel of parallax."""
    out: Array = cv2.resize(depth, picture.size)
    guide = np.stack([cv2.resize(plane, depth.shape[::-1]) for plane in picture.color])
    square = np.ones((3, 3), np.uint8)
    steps = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, square) > STEP * pixel
    like = np.float32((_LIKE * picture.space.peak) ** -2)
    _snap(depth, guide, np.flatnonzero(steps), picture.color, np.float32(pixel), like, out)
    return out


@helper
def _between(before: Real, here: Real, after: Real) -> Real:
    """How far a sample lies from both neighbours, if it is on the way from one to the other."""
    return max(min(here - before, after - here), min(before - here, here - after), np.float32(0))


@helper
def _gather(depth: Depth, guide: Planes, y: int, x: int, pixel: Real, samples: Array) -> None:
    """The nine around a cell, from far to near. The rows are depth, purity, y, x and the three colours."""
    height, width = depth.shape
    for k in range(9):
        j, i = min(max(y + k // 3 - 1, 0), height - 1), min(max(x + k % 3 - 1, 0), width - 1)
        here, at = depth[j, i], k
        while at and samples[0, at - 1] > here:
            for row in range(7):
                samples[row, at] = samples[row, at - 1]
            at -= 1
        across = _between(depth[j, max(i - 1, 0)], here, depth[j, min(i + 1, width - 1)])
        mix = max(across, _between(depth[max(j - 1, 0), i], here, depth[min(j + 1, height - 1), i])) / (MIXED * pixel)
        samples[0, at], samples[1, at], samples[2, at], samples[3, at] = here, ONE / (ONE + mix * mix), j, i
        for channel in range(3):
            samples[4 + channel, at] = guide[channel, j, i]


@helper
def _median(samples: Array, y: Real, x: Real, color: tuple[Real, ...], guess: Real, like: Real, sums: Array) -> Real:
    total, slack = np.float32(0), SLACK * (samples[0, 8] - samples[0, 0])
    for k in range(9):
        far = ONE + np.float32(0.25) * ((samples[2, k] - y) ** 2 + (samples[3, k] - x) ** 2)
        unlike = (samples[4, k] - color[0]) ** 2 + (samples[5, k] - color[1]) ** 2 + (samples[6, k] - color[2]) ** 2
        total += samples[1, k] / (far * far * far * (ONE + like * unlike) * (ONE + abs(samples[0, k] - guess) / slack))
        sums[k] = total
    chosen = 0
    for k in range(8):
        chosen += sums[k] < QUANTILE * total
    return samples[0, chosen]


@kernel
def _snap(depth: Depth, guide: Planes, cells: Array, color: Planes, pixel: Real, like: Real, out: Depth) -> None:
    (rows, columns), (height, width) = depth.shape, out.shape
    samples, sums = np.empty((7, 9), np.float32), np.empty(9, np.float32)
    down, across = np.float32(rows / height), np.float32(columns / width)
    for cell in cells:
        j, i = divmod(cell, columns)
        _gather(depth, guide, j, i, pixel, samples)
        for y in range((j * height + rows // 2) // rows, ((j + 1) * height + rows // 2) // rows):
            for x in range((i * width + columns // 2) // columns, ((i + 1) * width + columns // 2) // columns):
                own = np.float32(color[0, y, x]), np.float32(color[1, y, x]), np.float32(color[2, y, x])
                place = (np.float32(y) + HALF) * down - HALF, (np.float32(x) + HALF) * across - HALF
                median = _median(samples, place[0], place[1], own, out[y, x], like, sums)
                if abs(median - out[y, x]) > AGREED * pixel:
                    out[y, x] = median
