"""How soft a depth picture's edges are. Estimators work small, and enlarge without looking at the colour."""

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


def edge_width(depths: Iterable[Gray]) -> float:
    """Of a typical edge, in pixels. A clean step has 1."""
    widths = np.concatenate([_edge_widths(depth.values) for depth in depths])
    return float(np.median(widths)) if widths.size >= _FEWEST_EDGES else 1


def _edge_widths(values: Array) -> Array:
    """An edge's height over its steepest slope, along some of the rows."""
    rows, reach = DepthCoding().decode(values[:: len(values) // _ROWS + 1])[0], max(round(_REACH * values.shape[1]), 8)
    slope, window = np.abs(np.diff(rows, append=rows[:, -1:])), np.ones((1, 2 * reach + 1), np.uint8)
    height = cv2.morphologyEx(rows, cv2.MORPH_GRADIENT, window)
    edges = (slope == cv2.dilate(slope, window)) & (height > _HEIGHT * np.ptp(np.quantile(rows, [0.01, 0.99])))
    edges &= slope * reach > height  # Otherwise it is a slanted surface.
    return height[edges] / slope[edges]
