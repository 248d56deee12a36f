"""The same pyramid on device arrays. On the CPU, OpenCV's pyrDown and pyrUp do these sums."""

from dataclasses import replace
from typing import Any

import numpy as np

from dibr_engine import Array, Depth, Mask, Planes, Real
from dibr_engine.cuda import DeviceArray, each_item, each_pixel, known_extremes, mirrored, nowhere, on_device

ZERO, ONE = np.float32(0), np.float32(1)
BINOMIAL = tuple(np.array([1, 4, 6, 4, 1], np.float32) / 16)


def fill(view: Any, preference: float) -> Any:
    """The farthest pixel weighs `preference` times the nearest.

    It reduces down to one pixel: the levels that have no holes change nothing, and asking would wait for the GPU.
    """
    far, near = known_extremes(view.inverse_depth, view.depth_holes) if preference != 1 else (0, 0)
    nearness = np.float32(far), np.float32(near - far if near > far else 1), np.float32(preference if near > far else 1)
    _weigh(
        view.holes.shape,
        view.holes,
        view.inverse_depth,
        view.depth_holes,
        *nearness,
        weights := DeviceArray(view.holes.shape),
    )
    levels = [(view.color, weights)]
    while len(levels) < 2 or levels[-1][1].size > 1:
        shape = tuple((side + 1) // 2 for side in levels[-1][1].shape)
        levels.append((DeviceArray((3, *shape)), DeviceArray(shape)))
        _reduce(shape, *levels[-2], *levels[-1])
    for (coarse, _), (picture, weights) in zip(levels[:1:-1], levels[-2::-1], strict=False):
        _expand(weights.shape, coarse, weights, picture)
    _fill_holes(*view.holes.listed, levels[1][0], view.color)
    return replace(view, holes=nowhere(view.holes.shape))


@each_pixel
def _weigh(
    y: int, x: int, holes: Mask, depth: Depth, unknown: Mask, far: Real, span: Real, preference: Real, out: Array
) -> None:
    nearness = ONE if unknown[y, x] else (depth[y, x] - far) / span
    out[y, x] = ZERO if holes[y, x] else ONE if preference == ONE else preference**-nearness


@each_pixel
def _reduce(y: int, x: int, picture: Planes, weights: Array, out: Planes, out_weights: Array) -> None:
    a = b = c = total = known = ZERO
    for j in range(5):
        row = mirrored(2 * y + j - 2, weights.shape[0])
        for i in range(5):
            column, share = mirrored(2 * x + i - 2, weights.shape[1]), BINOMIAL[j] * BINOMIAL[i]
            weight = share * weights[row, column]
            a += weight * np.float32(picture[0, row, column])
            b += weight * np.float32(picture[1, row, column])
            c += weight * np.float32(picture[2, row, column])
            total, known = total + weight, known + (share if weight else ZERO)
    scale = ONE / total if total else ZERO
    out[0, y, x], out[1, y, x], out[2, y, x] = a * scale, b * scale, c * scale
    out_weights[y, x] = total / known if total else ZERO


@on_device
def _expanded(plane: Array, y: int, x: int) -> Real:
    total = ZERO
    for j in range(y % 2, 5, 2):
        row = mirrored(y + j - 2, 2 * plane.shape[0]) // 2
        for i in range(x % 2, 5, 2):
            total += BINOMIAL[j] * BINOMIAL[i] * plane[row, mirrored(x + i - 2, 2 * plane.shape[1]) // 2]
    return np.float32(4) * total


@each_pixel
def _expand(y: int, x: int, coarse: Planes, weights: Array, out: Planes) -> None:
    if not weights[y, x]:
        for channel in range(3):
            out[channel, y, x] = _expanded(coarse[channel], y, x)


@each_item
def _fill_holes(i: int, pixels: Array, coarse: Planes, out: Planes) -> None:
    y, x = divmod(pixels[i], out.shape[2])
    for channel in range(3):
        out[channel, y, x] = np.rint(_expanded(coarse[channel], y, x))
