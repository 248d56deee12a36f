"""The figures of a repaired depth picture."""

from collections.abc import Callable

import numpy as np

from dibr_engine.arrays import Mask
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import DibrError
from dibr_engine.quality.figures import Metrics
from dibr_engine.quality.metrics import Evidence, hole_figures
from dibr_engine.view import Gray

BAD_SHARE = 0.05  # A pixel is bad if it is off by more than this share of its true value.
_LARGE_ERROR = 0.2  # Of the mean true value.
CodingOf = Callable[[Gray], DepthCoding]


def assess_depth(depth: Gray, holes: Mask | None, truth: Gray | None, coding: CodingOf) -> tuple[Metrics, Evidence]:
    """In the stored unit, over the pixels that the truth knows, and with `holes` over those alone.

    A pixel that `depth` leaves unknown is bad, and off by the whole of its true value.
    """
    metrics, (shown, known) = hole_figures(holes), _decoded(depth, coding)
    values = np.where(known, depth.values, 0)
    level = values.astype(np.float32)
    if truth is None:
        return metrics, Evidence(shown, None, holes, level)
    if truth.size != depth.size:
        raise DibrError("the true depth is {}x{}, but the result is {}x{}".format(*truth.size, *depth.size))
    real, measured = _decoded(truth, coding)
    scored = measured if holes is None else measured & holes
    error = np.subtract(values, truth.values, out=np.zeros(known.shape), where=scored | (known & measured), dtype=float)
    off, sizes = np.abs(error[scored]), np.abs(truth.values[scored].astype(np.float64))
    if off.size:
        metrics["depth_rmse"] = float(np.sqrt(np.mean(off**2)))
        metrics["bad_pixels"] = float(np.mean((off > BAD_SHARE * sizes) | ~known[scored]))
    large = _LARGE_ERROR * float(sizes.sum()) / max(sizes.size, 1) or 1
    return metrics, Evidence(shown, real, holes, level, error.astype(np.float32), large)


def _decoded(stored: Gray, coding: CodingOf) -> tuple[Gray, Mask]:
    inverse, unknown = coding(stored).decode(stored.values)
    return Gray(np.where(unknown, np.float32(np.nan), inverse), None), ~unknown
