"""The figures in a report's rows."""

import math

import cv2
import numpy as np

from dibr_engine.arrays import Array, Mask
from dibr_engine.errors import DibrError
from dibr_engine.view import Picture

Metrics = dict[str, float | None]
PERFECT_PSNR = 100.0  # Stands for infinity, which JSON lacks.
_SSIM_RADIUS, _SSIM_SIGMA = 5, 1.5
_SSIM_ROWS = 64  # Scored at a time, so that the work stays in the cache.


def score(picture: Picture, holes: Mask, truth: Picture | None) -> Metrics:
    """Scores of luma, in the truth's colour space. What is undefined is None."""
    metrics: Metrics = {"hole_fraction": int(np.count_nonzero(holes)) / holes.size}
    if truth is None:
        return metrics | dict.fromkeys(("psnr_y", "ssim", "psnr_holes"))
    if truth.size != picture.size:
        raise DibrError("the true picture is {}x{}, but the view is {}x{}".format(*truth.size, *picture.size))
    test, reference, peak = (
        truth.space.luma(picture.space.convert(picture.color, truth.space)),
        truth.luma,
        truth.space.peak,
    )
    error = test - reference
    return metrics | {
        "psnr_y": psnr(error, peak),
        "ssim": ssim(test, reference, peak),
        "psnr_holes": psnr(error[holes], peak),
    }


def psnr(error: Array, peak: int) -> float | None:
    if not error.size:
        return None
    mean = float(np.square(error).mean(dtype=np.float64))
    return min(10 * math.log10(peak**2 / mean), PERFECT_PSNR) if mean else PERFECT_PSNR


def ssim(test: Array, reference: Array, peak: int) -> float | None:
    """The mean SSIM of Wang et al. (2004), over the Gaussian windows that lie inside the picture."""
    rows, columns = (side - 2 * _SSIM_RADIUS for side in test.shape)
    if min(rows, columns) < 1:
        return None
    bands = (slice(top, top + _SSIM_ROWS + 2 * _SSIM_RADIUS) for top in range(0, rows, _SSIM_ROWS))
    return sum(_ssim_sum(test[band] / peak, reference[band] / peak) for band in bands) / (rows * columns)


def _ssim_sum(x: Array, y: Array) -> float:
    def mean(values: Array) -> Array:
        blurred = cv2.GaussianBlur(values, (2 * _SSIM_RADIUS + 1,) * 2, _SSIM_SIGMA)
        return blurred[_SSIM_RADIUS:-_SSIM_RADIUS, _SSIM_RADIUS:-_SSIM_RADIUS]

    # In terms of the difference, 2ab = a² + b² - (a - b)²: near-equal pictures then lose nothing to float32.
    mean_x, mean_y = mean(x), mean(y)
    power, gap = mean_x * mean_x + mean_y * mean_y, np.square(mean_x - mean_y)
    variances, spread = mean(x * x + y * y) - power, mean(np.square(x - y)) - gap
    return float(((1 - gap / (power + 0.01**2)) * (1 - spread / (variances + 0.03**2))).sum(dtype=np.float64))
