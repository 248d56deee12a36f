"""The figures of a repaired depth picture."""

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.quality.metrics import Metrics

BAD_SHARE = 0.05  # A pixel is bad if it is off by more than this share of its true value.


def depth_error(values: Array, truth: Array) -> Metrics:
    """Of pixels in the same units. Without any, the figures are None."""
    if not values.size:
        return dict.fromkeys(("depth_rmse", "bad_pixels"))
    truth = truth.astype(np.float64)
    error = np.abs(values - truth)
    return {
        "depth_rmse": float(np.sqrt(np.mean(error**2))),
        "bad_pixels": float(np.mean(error > BAD_SHARE * np.abs(truth))),
    }
