"""How much larger a depth picture is than its detail needs. Estimators work small, and enlarge without the colour."""

from collections.abc import Iterable

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.depth import DepthCoding
from dibr_engine.view import Gray

_ROWS = 90
_REACH = 0.02  # Of the width, to each side of an edge.
_HEIGHT = 0.1  # Of the range. Lower edges do not count.
_FEWEST_EDGES = 20
_PER_PIXEL, _MOST = 0.75, 8  # The reduction for each pixel of an edge's width, and its limit.


def reduction(depths: Iterable[Gray]) -> int:
    """The factor by which they can shrink, after which their edges are about a pixel wide."""
    widths = np.concatenate([_edge_widths(depth.values) for depth in depths])
    return int(np.clip(_PER_PIXEL * np.median(widths), 1, _MOST)) if widths.size >= _FEWEST_EDGES else 1


def _edge_widths(values: Array) -> Array:
    """An edge's height over its steepest slope, along some of the rows."""
    rows, reach = DepthCoding().decode(values[:: len(values) // _ROWS + 1])[0], max(round(_REACH * values.shape[1]), 8)
    slope, window = np.abs(np.diff(rows, append=rows[:, -1:])), np.ones((1, 2 * reach + 1), np.uint8)
    height = cv2.morphologyEx(rows, cv2.MORPH_GRADIENT, window)
    edges = (slope == cv2.dilate(slope, window)) & (height > _HEIGHT * np.ptp(np.quantile(rows, [0.01, 0.99])))
    edges &= slope * reach > height  # Otherwise it is a slanted surface.
    return height[edges] / slope[edges]
