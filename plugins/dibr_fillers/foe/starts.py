"""Where the chains start."""

from collections.abc import Sequence

import cv2
import numpy as np

from dibr_engine import Array, Mask, Share
from dibr_fillers.colorization import colorize
from dibr_fillers.foe.channels import PEAK

COLORIZATION = "colorization"
PUBLISHED = ("zero", "maximum", "noise", "median", "linear")  # The paper's Fig. 3.
MEDIAN_RADIUS = 2


def first_states(
    image: Array,
    unknown: Mask,
    names: Sequence[str],
    rng: np.random.Generator,
    share: Share,
    tints: Sequence[Array] = (),
) -> Array:
    """A copy of the (channels, H, W) `image` for each of the named initialisations.

    Colorization follows the planes in `tints` as well as the intensity.
    """
    states = {name: np.where(unknown, np.float32(0), image) for name in names}
    for name, state in states.items():
        if name != COLORIZATION:
            for plane, missing in zip(state, unknown, strict=True):
                _initialize(plane, missing, name, rng)
            continue
        guide = np.zeros_like(state)  # The depth-only prior sees no intensity here either.
        if len(state) == 2:
            _initialize(state[0], unknown[0], "median", rng)
            guide = np.stack([state[0], *tints]) / PEAK
        state[-1:] = colorize(guide, state[-1:], unknown[-1], share)
    return np.stack([states[name] for name in names])


def _initialize(plane: Array, unknown: Mask, name: str, rng: np.random.Generator) -> None:
    """Give the unknown pixels of one channel their first values, in place. Some must be known."""
    if not unknown.any():
        return
    if name == "median":
        _peel(plane, unknown)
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


def _peel(plane: Array, unknown: Mask) -> None:
    """From the rim inward, each pixel takes the median of those close by that lie in an outer layer."""
    layers = cv2.distanceTransform(unknown.view(np.uint8), cv2.DIST_C, 3)[unknown]
    order, side = np.argsort(layers), 2 * MEDIAN_RADIUS + 1
    padded = np.pad(np.where(unknown, np.inf, plane), MEDIAN_RADIUS, constant_values=np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side))
    for y, x in np.split(np.array(unknown.nonzero())[:, order], np.flatnonzero(np.diff(layers[order])) + 1, axis=1):
        ordered = np.sort(windows[y, x].reshape(len(y), -1))
        middle = (np.isfinite(ordered).sum(axis=1) - 1) // 2
        plane[y, x] = padded[y + MEDIAN_RADIUS, x + MEDIAN_RADIUS] = ordered[np.arange(len(y)), middle]
