"""Holes cut into spans along the direction of parallax. One end of a disocclusion's span is its background."""

from dataclasses import dataclass

import numpy as np

from dibr_engine import Array, Mask, View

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
    def of(cls, view: View, holes: Mask) -> "Spans":
        height, width = holes.shape
        padded = np.zeros((height, width + 2), bool)
        padded[:, 1:-1] = holes
        flat = padded.reshape(-1)
        rows, ends = np.divmod(np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2), width + 2)
        ends[:, 0] -= 1
        inside = (ends >= 0) & (ends < width)
        return cls(rows[:, 0].copy(), ends, np.where(inside, view.inverse_depth[rows, ends * inside], OUTSIDE))
