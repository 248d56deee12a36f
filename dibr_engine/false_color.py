"""Depth and errors as colours, for people to look at."""

import cv2
import numpy as np

from dibr_engine.arrays import Array


def depth_limits(inverse_depth: Array) -> tuple[float, float]:
    """The far and the near end of a scale. NaN is unknown."""
    known = inverse_depth[np.isfinite(inverse_depth)]
    far, near = np.percentile(known, [1, 99]).tolist() if known.size else (0, 0)
    return far, near


def depth_colors(inverse_depth: Array, far: float, near: float) -> Array:
    """RGB in turbo colours from far, blue, to near, red. NaN is black."""
    colors = _colors((inverse_depth - far) / ((near - far) or 1), cv2.COLORMAP_TURBO)
    return colors * np.isfinite(inverse_depth)[..., None]


def error_colors(shares: Array) -> Array:
    """RGB in inferno colours from 0, black, to 1, pale yellow."""
    return _colors(shares, cv2.COLORMAP_INFERNO)


def _colors(shares: Array, colormap: int) -> Array:
    levels = (255 * np.nan_to_num(shares).clip(0, 1)).astype(np.uint8)
    return cv2.cvtColor(cv2.applyColorMap(levels, colormap), cv2.COLOR_BGR2RGB)
