"""Steps in place of the ramps that a depth estimator draws at silhouettes. A ramp would warp into a rubber sheet."""

import numpy as np

from dibr_engine.arrays import Array, Depth, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.warp.surface import TEAR_PIXELS

# A ramp stretches or squeezes the picture by more than this share.
_STRETCH = 0.2
# Anything wider, as a share of the picture's width, is a slanted surface.
_WIDEST = 0.02
# Where a ramp is cut, from its far end (0) to its near end (1). The true outline lies somewhere in the ramp, and
# background carried along with the foreground shows less than foreground left behind.
CUT = np.float32(0.25)


def sharpen_edges(depth: Depth, pixel: float) -> None:
    """Sharpen along rows, in place. `pixel` is the inverse depth of one pixel of parallax."""
    widest = max(round(_WIDEST * depth.shape[1]), 4)
    _sharpen(depth, np.float32(_STRETCH * pixel), np.float32(TEAR_PIXELS * pixel), widest)


@helper
def _cut_ramp(row: Array, first: int, last: int) -> None:
    far, near = min(row[first], row[last]), max(row[first], row[last])
    for x in range(first + 1, last):
        row[x] = near if row[x] > far + CUT * (near - far) else far


@kernel
def _sharpen(depth: Depth, slope: Real, height: Real, widest: int) -> None:
    width = depth.shape[1]
    # -1, 0 or 1 for each pair of neighbours. Most are 0, so the scan reads them eight at a time.
    words = np.zeros(width // 8 + 1, np.int64)
    signs = words.view(np.int8)
    for y in range(depth.shape[0]):
        row = depth[y]
        for x in range(width - 1):
            rise = row[x + 1] - row[x]
            signs[x] = np.int8(rise > slope) - np.int8(rise < -slope)
        x = 0
        while x < width - 1:
            if words[x >> 3] == 0:
                x = (x | 7) + 1
                continue
            first, sign = x, signs[x]
            x += 1
            while sign != 0 and signs[x] == sign:
                x += 1
            if sign != 0 and x - first <= widest and abs(row[x] - row[first]) > height:
                _cut_ramp(row, first, x)
