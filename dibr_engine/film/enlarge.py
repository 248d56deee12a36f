"""Small depth, enlarged so that its edges fall on the colour's.

Smooth parts are interpolated. Near a step, each pixel takes the weighted median of the nine samples around it.
"""

from functools import singledispatch

import cv2
import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.view import Picture

ONE, HALF = np.float32(1), np.float32(0.5)
LANES = 8  # A loop over a multiple of this has no slow remainder.
# In pixels of parallax: the least step, the distance from both neighbours at which a sample is half a mix of two
# surfaces, and how far the median must lie from the interpolation to replace it.
STEP, MIXED, AGREED = np.float32(1.5), np.float32(0.5), np.float32(0.3)
_LIKE = 0.06  # The difference in colour, as a share of the peak, at which a sample's weight is halved.
SLACK = np.float32(0.1)  # Of the step. Beyond it, a sample weighs less the further it is from the interpolation.
QUANTILE = np.float32(0.55)  # Foreground that is left behind shows more than background that is carried along.


@singledispatch
def enlarge(depth: Depth, picture: Picture, pixel: float) -> Depth:
    """`pixel` is the inverse depth of one pixel of parallax."""
    out: Array = cv2.resize(depth, picture.size)
    guide = np.stack([cv2.resize(plane, depth.shape[::-1]) for plane in picture.color])
    square = np.ones((3, 3), np.uint8)
    steps = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, square) > STEP * pixel
    _snap(depth, guide, np.flatnonzero(steps), picture.color, np.float32(pixel), likeness(picture), out)
    return out


def likeness(picture: Picture) -> Real:
    return np.float32((_LIKE * picture.space.peak) ** -2)


@helper
def cell_position(pixel: int, cells: int, pixels: int) -> Real:
    return (np.float32(pixel) + HALF) * (np.float32(cells) / np.float32(pixels)) - HALF


@helper
def snapped(guess: Real, median: Real, pixel: Real) -> Real:
    return median if abs(median - guess) > AGREED * pixel else guess


@helper
def _between(before: Real, here: Real, after: Real) -> Real:
    """How far a sample lies from both neighbours, if it is on the way from one to the other."""
    return max(min(here - before, after - here), min(before - here, here - after), np.float32(0))


@helper
def gather_samples(depth: Depth, guide: Planes, y: int, x: int, pixel: Real, samples: Array) -> None:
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
def weighted_medians(samples: Array, pixels: Array, like: Real, sums: Array, medians: Array) -> None:
    """The rows of `pixels` are the interpolated depth, y, x and the three colours. The inner loops are vectorised."""
    guess, ys, xs, a, b, c = pixels[0], pixels[1], pixels[2], pixels[3], pixels[4], pixels[5]
    strictness = ONE / (SLACK * (samples[0, 8] - samples[0, 0]))
    for k in range(9):
        depth, purity, y, x = samples[0, k], samples[1, k], samples[2, k], samples[3, k]
        color, before, after = (samples[4, k], samples[5, k], samples[6, k]), sums[k], sums[k + 1]
        for n in range(medians.size):
            far = ONE + np.float32(0.25) * ((y - ys[n]) ** 2 + (x - xs[n]) ** 2)
            unlike = ONE + like * ((color[0] - a[n]) ** 2 + (color[1] - b[n]) ** 2 + (color[2] - c[n]) ** 2)
            after[n] = before[n] + purity / (far * far * far * unlike * (ONE + abs(depth - guess[n]) * strictness))
    for k in range(9):
        depth, before, total = samples[0, k], sums[k], sums[9]
        for n in range(medians.size):
            medians[n] = depth if before[n] < QUANTILE * total[n] else medians[n]


@helper
def _covered(cell: int, cells: int, pixels: int) -> range:
    return range((cell * pixels + cells // 2) // cells, ((cell + 1) * pixels + cells // 2) // cells)


@kernel
def _snap(depth: Depth, guide: Planes, cells: Array, color: Planes, pixel: Real, like: Real, out: Depth) -> None:
    (rows, columns), (height, width) = depth.shape, out.shape
    most = -(-height // rows) * -(-width // columns)  # Pixels in a cell.
    most = -(-most // LANES) * LANES
    samples, medians = np.empty((7, 9), np.float32), np.zeros(most, np.float32)
    pixels, sums = np.zeros((6, most), np.float32), np.zeros((10, most), np.float32)
    for cell in cells:
        (j, i), n = divmod(cell, columns), 0
        ys, xs = _covered(j, rows, height), _covered(i, columns, width)
        for y in ys:
            for x in xs:
                pixels[0, n], pixels[1, n] = out[y, x], cell_position(y, rows, height)
                pixels[2, n] = cell_position(x, columns, width)
                pixels[3, n], pixels[4, n], pixels[5, n] = color[0, y, x], color[1, y, x], color[2, y, x]
                n += 1
        gather_samples(depth, guide, j, i, pixel, samples)
        weighted_medians(samples, pixels, like, sums, medians)
        n = 0
        for y in ys:
            for x in xs:
                out[y, x] = snapped(out[y, x], medians[n], pixel)
                n += 1
