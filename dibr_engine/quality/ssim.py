"""The structural similarity of Wang, Bovik, Sheikh and Simoncelli (2004).

It is written in the sum s and the difference d of the two pictures, where 4xy = s² - d² and 2(x² + y²) = s² + d². That
takes four local means in place of five, and near-equal pictures lose nothing to float32.
"""

import numpy as np

from dibr_engine.arrays import Array, Real
from dibr_engine.compiled import helper, kernel, reduction

RADIUS, SIGMA = 5, 1.5
SIDE = 2 * RADIUS + 1
_BELL = np.exp(-0.5 * (np.arange(-RADIUS, RADIUS + 1) / SIGMA) ** 2)
WINDOW = tuple((_BELL / _BELL.sum()).astype(np.float32))
_K1, _K2 = 0.01, 0.03


def ssim(total: Array, error: Array, peak: int) -> float | None:
    """The mean over the windows that lie inside the picture, from the float32 sum and difference of two planes."""
    rows, columns = (side - 2 * RADIUS for side in total.shape)
    if min(rows, columns) < 1:
        return None
    c1, c2 = (np.float32(2 * (k * peak) ** 2) for k in (_K1, _K2))
    return _similarity(total, error, c1, c2) / (rows * columns)


@kernel
def _similarity(total: Array, error: Array, c1: Real, c2: Real) -> float:
    height, width = total.shape
    means, result = np.empty((4, width), np.float32), 0.0
    for y in range(height - 2 * RADIUS):
        _blur_down(total[y : y + SIDE], means[0], means[1])
        _blur_down(error[y : y + SIDE], means[2], means[3])
        result += _row_similarity(means[0], means[1], means[2], means[3], c1, c2)
    return result


@helper
def _blur_down(rows: Array, mean: Array, power: Array) -> None:
    for x in range(mean.size):
        first = second = np.float32(0)
        for k in range(SIDE):
            weighted = WINDOW[k] * rows[k, x]
            first, second = first + weighted, second + weighted * rows[k, x]
        mean[x], power[x] = first, second


@helper
def _blur_across(row: Array, x: int) -> Real:
    mean = np.float32(0)
    for k in range(SIDE):
        mean += WINDOW[k] * row[np.uint64(x + k)]
    return mean


@reduction
def _row_similarity(s: Array, s_power: Array, d: Array, d_power: Array, c1: Real, c2: Real) -> Real:
    result = np.float32(0)
    for x in range(s.size - 2 * RADIUS):
        s2, d2 = _blur_across(s, x) ** 2, _blur_across(d, x) ** 2
        s_variance, d_variance = _blur_across(s_power, x) - s2, _blur_across(d_power, x) - d2
        result += (s2 - d2 + c1) * (s_variance - d_variance + c2) / ((s2 + d2 + c1) * (s_variance + d_variance + c2))
    return result
