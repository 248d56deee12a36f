"""Where the chains start."""

from collections.abc import Sequence

import cv2
import numpy as np

from dibr_engine import Array, Mask, Share, kernel
from dibr_fillers.colorization import colorize
from dibr_fillers.foe.channels import PEAK

COLORIZATION = "colorization"
PUBLISHED = ("zero", "maximum", "noise", "median", "linear")  # The paper's Fig. 3.
MEDIAN_RADIUS = 2


def first_states(image: Array, unknown: Mask, names: Sequence[str], rng: np.random.Generator, share: Share) -> Array:
    """A copy of the (channels, H, W) `image` for each of the named initialisations."""
    states = {name: np.where(unknown, np.float32(0), image) for name in names}
    for name, state in states.items():
        for plane, missing in zip(state, unknown, strict=True):
            if missing.any():
                _initialize(plane, missing, "median" if name == COLORIZATION else name, rng)
        if name == COLORIZATION:  # The depth-only prior sees no intensity here either.
            guide = state[0] / PEAK if len(state) == 2 else np.zeros_like(state[0])
            state[-1:] = colorize(guide, state[-1:], unknown[-1], share)
    return np.stack([states[name] for name in names])


def _initialize(plane: Array, unknown: Mask, name: str, rng: np.random.Generator) -> None:
    """Give the unknown pixels of one channel their first values, in place. Some must be known."""
    if name == "median":
        layers = cv2.distanceTransform(unknown.view(np.uint8), cv2.DIST_C, 3)
        pixels = np.flatnonzero(unknown)
        _peel(plane, layers, pixels[np.argsort(layers.reshape(-1)[pixels], kind="stable")])
    elif name == "linear":
        _interpolate_rows(plane, unknown)
        _interpolate_rows(plane.T, np.broadcast_to(unknown.all(axis=1), plane.T.shape))
    elif name == "noise":
        plane[unknown] = rng.normal(PEAK / 2, PEAK / 4, np.count_nonzero(unknown))
    else:
        plane[unknown] = PEAK if name == "maximum" else 0


def _interpolate_rows(plane: Array, unknown: Mask) -> None:
    for y in np.flatnonzero(unknown.any(axis=1) & ~unknown.all(axis=1)):
        plane[y, unknown[y]] = np.interp(np.flatnonzero(unknown[y]), np.flatnonzero(~unknown[y]), plane[y, ~unknown[y]])


@kernel
def _peel(plane: Array, layers: Array, pixels: Array) -> None:
    """From the rim inward, each pixel takes the median of those close by that lie in an outer layer."""
    height, width = plane.shape
    ordered = np.empty((2 * MEDIAN_RADIUS + 1) ** 2, plane.dtype)
    for pixel in pixels:
        (y, x), count = divmod(pixel, width), 0
        for row in range(max(y - MEDIAN_RADIUS, 0), min(y + MEDIAN_RADIUS + 1, height)):
            for column in range(max(x - MEDIAN_RADIUS, 0), min(x + MEDIAN_RADIUS + 1, width)):
                if layers[row, column] < layers[y, x]:
                    place, count = count, count + 1
                    while place and ordered[place - 1] > plane[row, column]:
                        ordered[place], place = ordered[place - 1], place - 1
                    ordered[place] = plane[row, column]
        plane[y, x] = ordered[(count - 1) // 2]
