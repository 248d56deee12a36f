"""The figures of one picture."""

import math
from dataclasses import dataclass
from functools import singledispatch

import numpy as np

from dibr_engine.arrays import Array, Mask, Planes, Real
from dibr_engine.camera import Camera
from dibr_engine.color import ColorSpace
from dibr_engine.compiled import kernel, reduction
from dibr_engine.errors import DibrError
from dibr_engine.quality.figures import Metrics
from dibr_engine.quality.holes import disocclusions, largest_hole
from dibr_engine.quality.iv_psnr import iv_psnr
from dibr_engine.quality.ssim import ssim
from dibr_engine.view import Gray, Picture

PERFECT_PSNR = 100.0  # Stands for infinity, which JSON lacks.
_LARGE_ERROR = 0.25  # Of the peak.


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a view's figures were measured on. A `Gray` is float inverse depth, with NaN for unknown."""

    test: Picture | Gray
    truth: Picture | Gray | None
    holes: Mask | None
    level: Array  # The test's brightness or depth, as stored.
    error: Array | None = None  # float32 luma or depth, less the truth's.
    large_error: float = 0  # Where the scale of an error map ends.


@singledispatch
def share_of(mask: Array) -> float:
    return int(np.count_nonzero(mask)) / mask.size


def hole_figures(holes: Mask | None) -> Metrics:
    if holes is None:
        return {}
    share = share_of(holes)
    return {"hole_fraction": share, "largest_hole": share and largest_hole(holes) / holes.size}


def assess(
    picture: Picture, holes: Mask | None, truth: Picture | None, camera: Camera | None = None
) -> tuple[Metrics, Evidence]:
    """The picture is scored in the truth's colour space. What is undefined is None, or left out."""
    # Copies, since the next frame is measured against them after a caller has had the picture.
    level, holes = picture.color[picture.space.bright].copy(), None if holes is None else holes.copy()
    if truth is None:
        return hole_figures(holes), Evidence(picture, None, holes, level)
    if truth.size != picture.size:
        raise DibrError("the true picture is {}x{}, but the view is {}x{}".format(*truth.size, *picture.size))
    space, peak = truth.space, truth.space.peak
    test, ycbcr = picture.space.convert(picture.color, space), _ycbcr(space)
    total, error = np.empty((2, *level.shape), np.float32)
    squares = _compare(test, truth.color, space.matrix_to(ycbcr), total, error) / error.size
    metrics = hole_figures(holes) | {
        f"psnr_{name}": decibels(mean, peak) for name, mean in zip("yuv", squares, strict=True)
    }
    metrics["ssim"] = ssim(total, error, peak)
    metrics["iv_psnr"] = iv_psnr(space.convert(test, ycbcr), space.convert(truth.color, ycbcr), peak)
    if camera and camera.lens.model == "equirectangular":
        metrics["ws_psnr"] = _ws_psnr(error, camera, peak)
    if holes is not None:
        metrics["psnr_holes"] = psnr(error[holes], peak)
        metrics["psnr_disocclusions"] = psnr(error[disocclusions(holes)], peak)
    return metrics, Evidence(picture, truth, holes, level, error, _LARGE_ERROR * peak)


def psnr(error: Array, peak: int) -> float | None:
    return decibels(float(np.square(error).mean(dtype=np.float64)), peak) if error.size else None


def _ws_psnr(error: Array, camera: Camera, peak: int) -> float:
    """Each row counts by its area on the sphere."""
    latitudes = (np.arange(len(error)) - camera.intrinsics[1, 2]) / camera.intrinsics[1, 1]
    return decibels(float(np.average(np.square(error).mean(axis=1, dtype=np.float64), weights=np.cos(latitudes))), peak)


def decibels(mean_square: float, peak: int) -> float:
    return min(10 * math.log10(peak**2 / mean_square), PERFECT_PSNR) if mean_square else PERFECT_PSNR


def _ycbcr(space: ColorSpace) -> ColorSpace:
    return ColorSpace("bt601", space.bits) if space.matrix == "rgb" else space


@kernel
def _compare(test: Planes, truth: Planes, matrix: Array, total: Array, error: Array) -> Array:
    """The squared errors of unrounded Y, Cb and Cr. `total` and `error` get the sum and the difference of the lumas."""
    squares = np.zeros(3)
    for y in range(test.shape[1]):
        ours, theirs = (test[0, y], test[1, y], test[2, y]), (truth[0, y], truth[1, y], truth[2, y])
        _mix(ours, theirs, np.float32(1), matrix[0], total[y])
        for channel in range(2, -1, -1):  # Luma last, so that it stays.
            squares[channel] += _mix(ours, theirs, np.float32(-1), matrix[channel], error[y])
    return squares


@reduction
def _mix(ours: tuple[Array, ...], theirs: tuple[Array, ...], sign: Real, weights: Array, out: Array) -> Real:
    """Weigh the three channels of `ours` + `sign` * `theirs` into `out`, and return the sum of its squares."""
    a, b, c, squares = weights[0], weights[1], weights[2], np.float32(0)
    for x in range(out.size):
        first = np.float32(ours[0][x]) + sign * np.float32(theirs[0][x])
        second = np.float32(ours[1][x]) + sign * np.float32(theirs[1][x])
        third = np.float32(ours[2][x]) + sign * np.float32(theirs[2][x])
        out[x] = value = a * first + b * second + c * third
        squares += value * value
    return squares
