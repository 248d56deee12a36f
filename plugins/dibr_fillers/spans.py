"""Holes cut into spans along the direction of parallax. One end of a disocclusion's span is its background."""

from dataclasses import dataclass

import numpy as np

from dibr_engine import Array, Mask, View, kernel

# Surfaces that are closer together than this many pixels of parallax count as one.
SAME_SURFACE_PIXELS = 1.5
# The depth of an end that lies outside the picture. It is never the farther one.
OUTSIDE = np.float32(1e30)


@dataclass(frozen=True)
class Spans:
    """N runs of hole pixels in rows, in raster order."""

    y: Array  # (N,)
    ends: Array  # (N, 2): the x just left of each run and just right of it, which may be -1 and the width.
    depths: Array  # (N, 2): the inverse depth at the ends.

    @classmethod
    def of(cls, view: View) -> "Spans":
        runs = _find_runs(view.holes, int(np.count_nonzero(view.holes)))
        y, ends = runs[:, 0].copy(), runs[:, 1:].copy()
        inside = (ends >= 0) & (ends < view.size[0])
        return cls(y, ends, np.where(inside, view.inverse_depth[y[:, None], ends * inside], OUTSIDE))


@kernel
def _find_runs(holes: Mask, most: int) -> Array:
    height, width = holes.shape
    runs, count = np.empty((most, 3), np.int32), 0
    # A row with known pixels after it, to be read eight pixels at a time.
    words = np.zeros(width // 8 + 1, np.int64)
    line = words.view(np.bool_)
    for y in range(height):
        row = holes[y]
        for x in range(width):
            line[x] = row[x]
        x = 0
        while x < width:
            if words[x >> 3] == 0:
                x |= 7
            elif line[x]:
                before = x - 1
                while line[x]:
                    x += 1
                runs[count, 0], runs[count, 1], runs[count, 2] = y, before, x
                count += 1
            x += 1
    return runs[:count]
