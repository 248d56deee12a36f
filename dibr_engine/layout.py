"""Two eyes packed into one picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.defaults import Eye, Layout


def eyes_of(layout: Layout) -> tuple[Eye, ...]:
    return (layout,) if layout == "left" or layout == "right" else ("left", "right")


def pack(eyes: Sequence[Array], layout: Layout, *, average: bool = True) -> Array:
    """Pack arrays of shape (..., H, W), the left eye first.

    The half layouts squeeze each eye: with `average` by averaging, and otherwise by dropping every other line, which
    suits masks and depth.
    """
    if len(eyes) == 1:
        return eyes[0]
    axis = -1 if layout.endswith("sbs") else -2
    if layout.startswith("half"):
        eyes = [_halve(eye, axis, average) for eye in eyes]
    return np.concatenate(eyes, axis)


def _halve(planes: Array, axis: int, average: bool) -> Array:
    shape = list(planes.shape[-2:])
    shape[axis] = max(shape[axis] // 2, 1)
    if not average:
        return planes.take(2 * np.arange(shape[axis]), axis)
    return np.stack([cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_AREA) for plane in planes])
