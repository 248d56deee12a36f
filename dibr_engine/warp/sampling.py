"""Cubic interpolation of colour.

A pixel's three channels are packed into one word. A row is then sampled in two loops. The first only copies each
pixel's four adjacent taps side by side, which compiles to one load and one store. The second reads memory in order, so
it is vectorised.
"""

import numpy as np

from dibr_engine.arrays import Array, Planes, Real
from dibr_engine.compiled import helper
from dibr_engine.warp.geometry import HALF, ONE, ZERO, clamp

TAPS = 4
PAD = 2  # Pixels repeated around a picture, so that no tap needs a bounds check.
# Keys' parameter. A little sharper than Catmull-Rom's -0.5.
SHARPNESS = np.float32(-0.6)


@helper
def locate(position: Real, last: Real) -> tuple[Real, Real]:
    """The index of a position's first tap in a padded line whose last pixel is `last`, and its fraction."""
    position = clamp(position, ZERO, last)
    whole = np.floor(position)
    return np.int32(whole + ONE), position - whole


@helper
def cubic_weights(t: Real) -> tuple[Real, Real, Real, Real]:
    """The weights of the pixels at -1, 0, 1 and 2 for a position t in 0..1."""
    u = ONE - t
    before, after = SHARPNESS * t * u * u, SHARPNESS * t * t * u
    rise = t * t * (ONE + u + u)
    return before, ONE - rise - after, rise - before, after


def packed_room(color: Planes, *lines: int) -> Array:
    """For `lines` of `pack_row`."""
    return np.empty((*lines, color.shape[2] + 2 * PAD), np.uint32 if color.dtype == np.uint8 else np.uint64)


@helper
def pack_row(color: Planes, y: int, line: Array) -> None:
    a, b, c, bits = color[0, y], color[1, y], color[2, y], np.iinfo(color.dtype).bits
    for x in range(a.size):
        line[x + PAD] = a[x] | b[x] << bits | c[x] << 2 * bits
    for x in range(PAD):
        line[x], line[a.size + PAD + x] = line[PAD], line[a.size + PAD - 1]


@helper
def weigh(taps: Array, x: int, weights: tuple[Real, Real, Real, Real], channel: int, like: Array) -> Real:
    """One channel's interpolated value from the x-th group of four taps. `like` has the channel's type."""
    code, shift = like.dtype.type, channel * np.iinfo(like.dtype).bits
    return (
        weights[0] * np.float32(code(taps[TAPS * x] >> shift))
        + weights[1] * np.float32(code(taps[TAPS * x + 1] >> shift))
        + weights[2] * np.float32(code(taps[TAPS * x + 2] >> shift))
        + weights[3] * np.float32(code(taps[TAPS * x + 3] >> shift))
    )


@helper
def to_code(value: Real, peak: Real) -> Real:
    return np.int32(clamp(value + HALF, ZERO, peak))


@helper
def gather_taps(line: Array, starts: Array, taps: Array) -> None:
    """Copy the four values at each of `starts`, which are unsigned, to `taps`."""
    for x in range(starts.size):
        at = np.int64(starts[x])
        a, b, c, d = line[at], line[at + 1], line[at + 2], line[at + 3]
        taps[TAPS * x], taps[TAPS * x + 1], taps[TAPS * x + 2], taps[TAPS * x + 3] = a, b, c, d
