"""Where the chains start."""

from collections.abc import Sequence

import cv2
import numpy as np

from dibr_engine import Array, Mask, Share
from dibr_fillers.colorization import colorize
from dibr_fillers.foe.channels import PEAK

PUBLISHED = ("zero", "maximum", "noise", "median", "linear")  # The paper's Fig. 3.
MEDIAN_RADIUS = 2
# So many chains that start from colorization's mean skip the burn-in. It mends leaks, but wears thin structures away.
FAITHFUL = 2
MIDDLE = 128  # Powers of the disparity are taken about this, to keep their precision.
QUANTILES = np.array([1, 3, 5, 7]) / 8
LEAST_SPREAD = 1  # In levels of disparity. Under it, a pixel has one surface to choose from.


def published_states(image: Array, unknown: Mask, rng: np.random.Generator) -> Array:
    """A copy of the (channels, H, W) `image` for each of the PUBLISHED initialisations."""
    states = np.stack([np.where(unknown, np.float32(0), image)] * len(PUBLISHED))
    for name, state in zip(PUBLISHED, states, strict=True):
        for plane, missing in zip(state, unknown, strict=True):
            _initialize(plane, missing, name, rng)
    return states


def guided_states(image: Array, unknown: Mask, tints: Sequence[Array], share: Share) -> tuple[Array, int]:
    """As many copies, filled by colorization, and the number of the first ones that are to skip the burn-in.

    Where the colour is whole, it follows `tints` as well as the intensity, and those copies are its QUANTILES.
    """
    state = np.where(unknown, np.float32(0), image)
    if unknown[0].any():  # Without whole colour, all copies are the mean. The depth-only prior sees no intensity.
        guide = np.zeros_like(state)
        if len(state) == 2:
            _peel(state[0], unknown[0])
            guide = state[:1] / PEAK
        state[-1:] = colorize(guide, state[-1:], unknown[-1], share)
        return np.stack([state] * len(PUBLISHED)), FAITHFUL
    states, centered = np.stack([state] * len(PUBLISHED)), state[1] - MIDDLE
    powers = np.stack([centered, centered * centered, centered**3])
    moments = colorize(np.stack([state[0], *tints]) / PEAK, powers, unknown[1], share)[:, unknown[1]]
    states[:, 1, unknown[1]] = moments[0] + MIDDLE
    states[: len(QUANTILES), 1, unknown[1]] += _deviations(*moments.astype(float))
    return states, len(QUANTILES)


def _deviations(mean: Array, square: Array, cube: Array) -> Array:
    """The QUANTILES, less the mean, of the two values that have these moments.

    Colorization is the mean depth at which a random walk from a pixel leaves the hole. A chain would turn that blur
    into one edge and keep it. The quantiles are sharp already, and put the edge in each of its likely places.
    """
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    skew = (cube - 3 * mean * square + 2 * mean**3) / np.maximum(spread, LEAST_SPREAD) ** 3
    near = (0.5 - 0.5 * skew / np.sqrt(4 + skew**2)).clip(1e-3, 1 - 1e-3)  # The chance of the nearer value.
    odds = np.sqrt(near / (1 - near))
    return (spread > LEAST_SPREAD) * spread * np.where(near > QUANTILES[:, None], 1 / odds, -odds)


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
