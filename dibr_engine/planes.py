"""Small steps on one plane, each of which has a twin for the GPU."""

from functools import singledispatch

import cv2
import numpy as np

from dibr_engine.arrays import Array, Depth

Window = tuple[slice, slice]
WHOLE = slice(None), slice(None)


def spans_of(window: Window, shape: tuple[int, ...]) -> list[tuple[int, int, int]]:
    """For the rows and for the columns: how many there are, and where the window starts and stops."""
    return [(side, *part.indices(side)[:2]) for side, part in zip(shape[-2:], window, strict=True)]


@singledispatch
def fitted(plane: Array, size: tuple[int, int], window: Window = WHOLE) -> Array:
    """A window of the plane, once it is resized without mixing values. Several planes can only be cropped."""
    if plane.shape[-2:] != size[::-1]:
        numbers = plane.view(np.uint8) if plane.dtype == bool else plane
        plane = cv2.resize(numbers, size, interpolation=cv2.INTER_NEAREST_EXACT).view(plane.dtype)
    return np.ascontiguousarray(plane[..., *window])


@singledispatch
def extended(planes: Array, window: Window) -> Array:
    """(..., H, W), with the window's outermost lines repeated over all that lies outside it."""
    if (inner := planes[..., *window]).shape == planes.shape:
        return planes
    margins = [(start, side - stop) for side, start, stop in spans_of(window, planes.shape)]
    return np.pad(inner, [(0, 0)] * (planes.ndim - 2) + margins, "edge")


@singledispatch
def extremes(depth: Depth) -> tuple[float, float]:
    return cv2.minMaxLoc(depth)[:2]


@singledispatch
def swollen(depth: Depth) -> Depth:
    """Near things, a pixel larger."""
    return cv2.dilate(depth, np.ones((3, 3), np.uint8))  # type: ignore[return-value]
